models:
  - name: customer_spend
    description: What each customer has spent, in each currency.
    config:
      meta: {dqs_dataset: customer_spend, owner: marketing}
    columns:
      - name: customer_id
        data_tests:
          - not_null
          - relationships:
              arguments: {to: "source('lake', 'customers')", field: customer_id}
      - name: email
        config:
          meta: {pii: true}
      - name: currency
        data_tests:
          - accepted_values:
              arguments: {values: [EUR, GBP, USD]}
      - name: orders
      - name: spent

  - name: payout_totals
    description: What couriers are owed this week, in each currency.
    config:
      meta: {dqs_dataset: payout_totals, owner: finance}
    columns:
      - name: currency
        data_tests: [not_null, unique]
      - name: couriers
      - name: total
        data_tests: [not_null]

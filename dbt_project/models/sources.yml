sources:
  - name: lake
    description: The promoted versions of the lake's tables.
    tables:
      - name: orders
        config:
          meta: {plugin: dqs, dqs_dataset: orders, owner: payments}
      - name: payouts
        config:
          meta: {plugin: dqs, dqs_dataset: payouts, owner: finance}
      - name: customers
        config:
          meta: {plugin: dqs, dqs_dataset: customers, owner: accounts}
        columns:
          - name: email
            config:
              meta: {pii: true}

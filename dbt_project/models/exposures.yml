exposures:
  - name: finance_dashboard
    label: Finance dashboard
    type: dashboard
    description: What customers spent, and what couriers are owed.
    owner: {name: finance}
    depends_on:
      - ref('payout_totals')
      - ref('customer_spend')

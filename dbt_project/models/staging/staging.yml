models:
  - name: stg_orders
    description: The columns of orders that the marts need.
    config:
      meta: {owner: payments}

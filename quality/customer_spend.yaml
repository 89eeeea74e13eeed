dataset: customer_spend
source: ../.demo/lake/customer_spend
description: What each customer has spent, in each currency.
owner: marketing
domain: commerce
classification: confidential
allow_empty: true
assertions:
  - not_null: customer_id
  - unique: [customer_id, currency]
  - {references: customer_id, to: customers.customer_id}
  - {accepted_values: currency, values: [EUR, GBP, USD]}

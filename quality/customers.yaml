dataset: customers
source: ../.demo/lake/customers
owner: accounts
domain: commerce
classification: confidential
assertions:
  - not_null: customer_id
  - unique: customer_id
  - {matches: email, pattern: '[^@ ]+@[^@ ]+', warn_above: 0.1%, fail_above: 1%}
  - {length: country, min: 2, max: 2}

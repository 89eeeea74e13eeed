name: food_delivery
profile: food_delivery

flags:
  send_anonymous_usage_stats: false

models:
  food_delivery:
    staging:
      +materialized: view
    marts:
      +materialized: external
      +plugin: dqs

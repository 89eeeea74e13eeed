select order_id, customer_id, currency, amount, order_date
from {{ source('lake', 'orders') }}

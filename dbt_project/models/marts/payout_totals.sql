select
    currency,
    count(courier_id) as couriers,
    cast(sum(amount) as decimal(18, 2)) as total
from {{ source('lake', 'payouts') }}
group by currency

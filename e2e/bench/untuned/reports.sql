-- A shop's everyday reports. The indexes are for PostgreSQL, which has to give the answers too.
create table customers as
select i as id, 'c' || i || '@example.com' as email, (array['DE', 'FR', 'US', 'GB', 'JP', 'BR'])[1 + abs(hashint4(i)) % 6] as country
from generate_series(1, {{scaled 100000}}) i;
create table products as
select i as id, 'category ' || i % 40 as category, (abs(hashint4(i)) % 10000 / 100.0)::numeric(10, 2) as price from generate_series(1, 5000) i;
create table orders as
select i as id, 1 + abs(hashint4(i) % {{scaled 90000}}) as customer, timestamp '2024-01-01' + i * interval '90 seconds' as placed,
    (array['paid', 'paid', 'paid', 'shipped', 'cancelled'])[1 + abs(hashint4(i + 7)) % 5] as status, case when i % 9 = 0 then 'SAVE' || i % 20 end as coupon
from generate_series(1, {{scaled 500000}}) i;
create table items as
select i as id, 1 + (i - 1) / 3 as order_id, 1 + abs(hashint4(i) % 4900) as product, 1 + i % 4 as quantity from generate_series(1, {{scaled 1500000}}) i;
alter table customers add primary key (id);
alter table products add primary key (id);
alter table orders add primary key (id);
alter table items add primary key (id);
create index on orders (customer, placed);
create index on items (order_id);
--- query: days of a month
select placed::date, coalesce(coupon, 'none'), count(*) from orders where placed::date between '2024-01-01' and '2024-01-31' group by 1, 2
--- query: bands by CASE
select case when quantity * price < 20 then 'small' when quantity * price < 100 then 'medium' else 'large' end, count(*)
from items join products p on p.id = product group by 1
--- query: star of left joins
select country, category, sum(quantity * price)
from items left join orders o on o.id = order_id left join customers c on c.id = customer left join products p on p.id = product group by 1, 2
--- query: subqueries for each row
select max(n), sum(n), max(latest)
from (select (select count(*) from orders where customer = c.id) as n, (select max(placed) from orders where customer = c.id) as latest from customers c) c
--- query: latest by LATERAL
select status, count(*) from customers c, lateral (select status from orders where customer = c.id order by placed desc limit 1) o group by 1
--- query: cohorts
with firsts as (select customer, min(placed) as began from orders group by 1)
select date_trunc('month', began), date_trunc('month', placed), count(distinct customer) from orders join firsts using (customer) group by 1, 2
--- query: gaps between orders
select max(gap), count(gap) from (select extract(epoch from placed - lag(placed) over (partition by customer order by placed))::bigint as gap from orders) o
--- query: best customers
select c.id, email, sum(quantity * price) as spent
from customers c join orders o on customer = c.id join items on order_id = o.id join products p on p.id = product group by c.id, email order by spent desc, 1 limit 20
--- view
select country, status, count(*), max(placed) from orders join customers c on c.id = customer group by 1, 2
--- changes
do $$ begin
    for i in 1..{{scaled 20000}} loop
        update orders set status = 'shipped', placed = placed + interval '1 millisecond' where id = i * 23;
        commit;
    end loop;
end $$

-- Some customers have no invoice, some invoices no customer, and two in three no receipt.
create table customers as select i as id, i % 30 as region from generate_series(1, {{scaled 100000}}) i;
create table invoices as
select i as id, {{scaled 20000}} + abs(hashint4(i) % {{scaled 100000}}) as customer, i % 500 as due from generate_series(1, {{scaled 600000}}) i;
create table receipts as select i as id, i * 3 as invoice, i % 400 as paid from generate_series(1, {{scaled 250000}}) i;
create table batches as select i as id, i * 500 as low, i * 500 + 450 as high from generate_series(0, {{scaled 1300}}) i;
alter table batches add primary key (id);
alter table customers add primary key (id);
alter table invoices add primary key (id);
alter table receipts add primary key (id);
--- query: left
select region, count(*), count(i.id), sum(due - coalesce(paid, 0))
from customers c left join invoices i on i.customer = c.id left join receipts r on r.invoice = i.id group by region
--- query: full
select count(*), count(i.id), count(r.id), sum(coalesce(due, 0) - coalesce(paid, 0)) from invoices i full join receipts r on r.invoice = i.id
--- query: by ranges
select b.id, count(i.id), sum(due) from batches b left join invoices i on i.id >= b.low and i.id < b.high group by b.id
--- view
select region, count(*), count(i.id) as invoices, sum(due - coalesce(paid, 0))
from customers c left join invoices i on i.customer = c.id left join receipts r on r.invoice = i.id group by region
--- view
select count(*), count(i.id) as invoices, count(r.id) as receipts from invoices i full join receipts r on r.invoice = i.id
--- changes
do $$ begin
    for i in 1..{{scaled 10000}} loop
        update receipts set invoice = invoice + 1 where id = i * 23;
        update invoices set customer = customer / 2 where id = i * 59;
        commit;
    end loop;
end $$

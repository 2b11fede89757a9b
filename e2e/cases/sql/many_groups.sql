-- Enough rows for workers to share their groups, to scan in slices, and to sort side by side. Each query sums up its groups.
create table line (id int primary key, bill int, tag text, amount numeric, weight float8, day date);
insert into line
    select i, i / 3, 't' || i * 7919::bigint % 110003, trim_scale(i % 1000 * 0.125), nullif(i % 17, 3) - 8, date '1999-01-01' + i % 5000
    from generate_series(1, 280000) i;
create table kind (id int primary key, name text);
insert into kind select i, nullif('kind ' || i % 4, 'kind 0') from generate_series(0, 999) i;
-- These lie apart from the other lines of their bills.
update line set amount = amount + 0.0001 where id % 997 = 0;

--> start
--> query select count(*), sum(n * n), sum(total), max(most), sum(middle) from (select count(*) n, sum(amount) total, max(tag) most, percentile_disc(0.5) within group (order by id) middle from line group by bill) g
--> query select count(*), sum(n * n), sum(kinds), sum(ascii(md5(ids))), min(least) from (select count(*) n, count(distinct id % 2) kinds, string_agg(id::text, ',' order by id) ids, min(weight) least from line group by tag) g
--> query select count(*), sum(n * n) from (select count(*) n from line l join kind k on k.id = l.id % 1000 where k.id % 50 = 0 group by bill, name) g
--> query select bill, count(*) from line l join kind k on k.id % 2 = l.id % 2 where l.id in (996, 997, 998, 139580, 139581, 279160) group by bill
--> query select name, sum(amount), round(var_pop(weight)::numeric, 6), round(corr(weight, bill)::numeric, 9), percentile_cont(0.3) within group (order by amount) from line l join kind k on k.id = l.id % 1000 group by name
--> query select id % 3, count(distinct tag), max(distinct tag), count(*), sum(weight), round(var_pop(weight)::numeric, 6), min(amount) from line group by 1
--> query select count(distinct bill) filter (where weight > 0), avg(distinct bill) filter (where weight > 0), count(weight), avg(amount) from line
--> query select date_trunc('quarter', day::timestamptz), extract(isodow from day), date_part('year', day::timestamp), sum(amount) from line where id < 30000 group by 1, 2, 3
--> query select sum(place * id), sum(moving), sum(top) from (select id, rank() over w place, sum(bill) over (w rows 2 preceding) moving, max(weight) over w top from line where id < 40000 window w as (partition by day order by id desc)) w
--> query select count(*), sum(id) from (select distinct on (day) id from line where id < 40000 order by day, weight, id) d
--> query select id from line where id < 40000 order by tag desc, id offset 39990

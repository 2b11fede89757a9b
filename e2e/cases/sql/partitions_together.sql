-- A view reads the partitions that a step touches several at a time. Neither their order nor their company may show.
create table t (id int primary key, g int, v int);
insert into t select i, i % 3, i from generate_series(1, 15000) i;
create table w (id int primary key, p int, d timestamp, x numeric);
insert into w values (1, 1, '2024-01-01', 1.0), (2, 1, '2024-01-02', 1.00),
    (3, 2, '2024-02-29 06:00', 5), (4, 2, '2024-03-30 12:00', 6), (5, 2, '2024-03-31 01:00', 7),
    (6, 3, '2024-01-30 12:00', 1), (7, 3, '2024-01-31 01:00', 2), (8, 3, '2024-02-29 06:00', 3);
--> start
--> view select distinct on (g) id, g, v from t order by g, v desc
--> view select id, min(x) over (partition by p order by d range between interval '1 month' preceding and current row) from w
--> view select id, array_agg(id) over f, first_value(id) over f, sum(x) over f from w window f as (partition by p order by d range interval '1 month' preceding)
--> view select id, count(*) over f, last_value(id) over f, max(id) over (partition by p order by d range between unbounded preceding and interval '1 month' following), var_pop(x) over f from w window f as (partition by p order by d range between current row and interval '1 month' following)

begin;
update t set v = v where id = 3;
update t set g = 0, v = 99999 where id = 14999;
commit;

delete from w where id = 2;

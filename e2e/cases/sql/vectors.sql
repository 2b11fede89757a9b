-- Vector measures. The source gets definitions of its own, in SQL, so that it can judge. The numbers are eighths,
-- whose sums no order of addition rounds. The measures work on small parts, which cannot overflow.
create function vector_add(a float8[], b float8[]) returns float8[] strict
    return array(select x + y from unnest(a, b) with ordinality u (x, y, i) order by i);
create function vector_scale(a float8[], k float8) returns float8[] strict
    return array(select x * k from unnest(a) with ordinality u (x, i) order by i);
create function vector_quantile(a float8[], p float8) returns float8 strict
    return (select 4 * percentile_cont(p) within group (order by x / 4) from unnest(a) x);
create function vector_tail_mean(a float8[], p float8) returns float8 strict
    return (select 1024 * (sum(x / 1024) / count(*)) from unnest(a) x where x <= vector_quantile(a, p));
create function unsigned_zeros(a float8[]) returns float8[] strict return vector_add(a, array_fill(0, array[cardinality(a)]));
create aggregate vector_sum(float8[]) (sfunc = vector_add, stype = float8[], finalfunc = unsigned_zeros);
create table trades (id int primary key, desk text, book text, quantity int, pnl float8[], whole int[]);
insert into trades
    select i, 'desk' || i % 3, 'book' || i % 7, i % 5 - 2, array(select (i * s * 37 % 101 - 50) / 8.0 from generate_series(1, 129) s), array[i, 1]
    from generate_series(1, 300) i;
insert into trades values (0, 'empty', null, 1, null, null);

--> start
--> view select desk, book, vector_quantile(vector_sum(pnl), 0.0625), vector_tail_mean(vector_sum(pnl), 0.0625), count(*) from trades group by rollup (desk, book)
--> view select desk, vector_add(vector_sum(vector_scale(pnl, quantity)), array_fill(0.5::float8, array[129])) from trades group by desk
--> view select vector_sum(whole) a, vector_sum(pnl) filter (where id < 3) b, vector_sum(pnl) filter (where false) c from trades
--> view select id, vector_quantile(pnl, 0) a, vector_quantile(pnl, 1) b, vector_quantile(pnl, 0.50390625) c, vector_tail_mean(pnl, 0.5) from trades where id < 20
--> view select id, vector_sum(whole) over (order by id rows 2 preceding) from trades where id < 9
--> query select vector_quantile('{}', 0.5), vector_quantile('{1,1,1}', 0.3), vector_quantile('{-infinity,0,infinity}', 1), vector_scale('{}', 2)
--> query select p, vector_quantile(v, p), vector_tail_mean(v, p) from vector_scale('{-1.5,-1.5,-1.5,1.5}', 2 ^ 1023::float8) v, unnest('{0,0.5,0.75,0.875,1}'::float8[]) p
--> query select vector_quantile(pnl, 1.5) from trades

update trades set pnl = vector_scale(pnl, -4), book = 'moved' where id % 10 = 1;
delete from trades where desk = 'desk2';

-- A value that swamps the others leaves no trace once it is gone.
begin;
insert into trades values (1000, 'desk0', 'book0', 1, array_fill(1e300::float8, array[129]));
commit;
delete from trades where id = 1000;

truncate trades;

create table line (id int primary key, bill int, tag text, amount numeric, odd numeric, weight float8, wild float8, at timestamptz, big int8, code char(9));
create table kind (id int primary key, name text, starts int, ends int, low numeric, high float8);

-- Nine chunks, in the order of id and bill. The other columns have NULLs, ties, NaNs, signed zeros and mixed scales.
insert into line
    select i, i / 3, case when i % 101 > 0 then repeat('a long prefix', i % 2) || i * 7919::int8 % 55001 end,
        case when i % 89 > 0 then trim_scale(i % 1000 * 0.125) end,
        case i % 9001 when 1 then 'NaN' when 2 then 1e30 when 3 then '-Infinity' when 4 then null else round(i % 313 / 7.0, i % 4) end,
        nullif(i % 17, 3) - 8,
        case i % 7001 when 1 then 'NaN' when 2 then 'Infinity' when 3 then '-0' when 4 then null else i * 31 % 4001 * 0.25::float8 - 500 end,
        case i % 20011 when 1 then 'infinity' when 2 then null else timestamptz '1999-01-01' + i % 15000 * interval '7 hours' end,
        case i % 5003 when 1 then 9223372036854775807 when 2 then -9223372036854775808 when 3 then null else i * 104729::int8 % 70001 * 1000003 end,
        (array['a', 'B', 'a b', '', null, 'é'])[1 + i % 6] || i % 50
    from generate_series(1, 270000) i;
insert into kind select i, nullif('kind ' || i % 4, 'kind 0'), nullif(i * 90, 900), nullif(i * 90 + i % 200 - 20, 1800),
    case i when 7 then 'NaN' else trim_scale(i * 0.05) end, case i when 8 then 'NaN' else i - 500::float8 end from generate_series(0, 999) i;
analyze line, kind

-- New versions lie apart from the other lines of their bills, and one chunk loses most of its rows.
update line set amount = amount + 0.0001, tag = upper(tag) where id % 997 = 0;
delete from line where id % 53 = 0 or id between 70000 and 95000;
insert into line (id, bill, weight) select -i, 90000 + i % 700, i from generate_series(1, 3000) i;
delete from kind where id % 100 = 1

-- Groups in slices. Most queries sum up their groups or rows.
select count(*), sum(n * n), sum(total * bill), sum(scale(total)), max(most), sum(w), sum(o) filter (where o < 1e40 and o > -1) from (select bill, count(*) n, sum(amount) total, max(tag) most, sum(weight) w, sum(odd) o from line group by bill) g
select count(*), sum(middle), sum(kinds), sum(m) filter (where m < 'Infinity'), count(*) filter (where m = 'NaN') from (select percentile_disc(0.5) within group (order by id) middle, count(distinct weight) kinds, max(wild) m from line where id % 4 > 0 group by bill) g
select count(*), sum(n * n), count(name) from (select name, count(*) n from line l left join kind k on k.id = l.id % 2000 and k.id % 50 = 0 group by bill, name) g
select bill, count(*) from line l join kind k on k.id % 2 = l.id % 2 where l.id in (996, 997, 998, 139580, 139581, 269190) group by bill
select count(*) from (select from line group by bill limit 5000) g
select sum(s) from (select sum(1 / (id - 200000)) s from line group by bill) g -- fails
select sum(1 / (s - 450003)) from (select sum(id) s from line group by bill) g -- fails
-- Shared groups.
select count(*), sum(n * n), sum(kinds), sum(ascii(md5(ids))), sum(least), sum(scale(total)) from (select count(*) n, count(distinct id % 3) kinds, string_agg(id::text, ',' order by id) ids, min(weight) least, sum(amount) total from line group by tag) g
select count(*), sum(n * n), sum(big), sum(w), sum(f) from (select big, count(*) n, sum(weight) w, count(*) filter (where wild > 0) f from line group by big) g
select count(*), sum(n * n) from (select count(*) n from line group by odd, wild) g
select count(*), sum(n * n), sum(w) from (select count(*) n, count(repeat(tag, case when id % 50000 > 40000 then 120 else 1 end)) + sum(weight) w from line group by big) g -- Some are too wide to pile up.
select sum(s) from (select sum(1 / (id - 200000)) s from line group by tag) g -- fails
-- Few groups of many rows, and DISTINCT.
select name, sum(amount), sum(odd), round(var_pop(weight)::numeric, 6), round(corr(weight, bill)::numeric, 9), corr(wild, weight), max(wild), min(wild), percentile_cont(0.3) within group (order by amount) from line l join kind k on k.id = l.id % 1000 group by name
select id % 3, count(distinct tag), max(distinct tag), count(*), sum(weight), round(var_pop(weight)::numeric, 6), min(amount) from line group by 1
select count(distinct bill) filter (where weight > 0), avg(distinct bill) filter (where weight > 0), count(weight), avg(amount) from line
select count(distinct big), sum(distinct big), count(distinct odd), count(distinct wild) filter (where id > 5000), count(*), sum(amount) from line
select count(distinct big), count(distinct bill), count(*), sum(weight) from line where id % 2 = bill * 0 + 2
select weight, count(distinct big), count(distinct bill), count(*) from line where id % 3 > 0 group by weight
select nullif(id % 3, 1), count(distinct id), sum(distinct big), count(distinct tag), percentile_disc(0.5) within group (order by tag), max(odd), (array_agg(distinct code))[1:3], json_object_agg(id, weight order by id) filter (where id < 20)::text from line where id < 100000 group by 1
select id % 40, sum(case when amount > 60 then amount else 0 end), sum(case when weight > 0 then 1 when wild > 0 then bill end), sum(case when id % 2 = 0 then id else -bill end), count(*) filter (where tag like 'a long prefix1%'), count(*) filter (where tag not like '%7'), count(*) filter (where tag like '1%1') from line group by 1
select count(*), count(*) filter (where tag like '5_0%'), count(*) filter (where code like 'é1%') from line where id % 3 = 0 and tag not like '12%'
select date_trunc('quarter', at), extract(isodow from at), date_part('year', at::timestamp), sum(amount) from line where id < 30000 group by 1, 2, 3
select count(*) from line where id < 40000 and (odd > (select avg(amount) from line) / 3 or amount <= odd / 7 or wild >= 'Infinity')
-- Sorts.
select id from line where id < 40000 order by tag desc, id offset 39000
select id from line where id < 20000 order by big desc nulls last, id
select id from line where id < 20000 order by wild nulls first, odd desc, id
select id from line where id < 20000 order by code collate "en-US-x-icu" desc, amount, id desc
select id from line order by code nulls first, odd desc, at, id offset 3000 limit 3000
select count(*), sum(id) from (select distinct on (at) id from line where id < 40000 order by at, weight, id) d
-- Windows.
select sum(place * id), sum(moving), sum(scale(moving)), sum(top) from (select id, rank() over w place, sum(amount) over (w rows 2 preceding) moving, max(weight) over w top from line where id < 40000 window w as (partition by at order by id desc)) w
select id, sum(wild) over w + 0, min(wild) over w + 0, max(tag) over w, count(big) filter (where weight > 0) over w, sum(big) over w, sum(bill) over w from line where id < 12000 window w as (partition by weight order by id rows between 2 following and 5 following)
select id, sum(bill) over w, count(*) over w, max(at) over w from line where id < 12000 window w as (order by amount desc range between 0.25 preceding and 0.125 preceding)
select sum(n * id), sum(total), sum(scale(total)), sum(w), count(*) filter (where top = 'NaN') from (select id, count(tag) over p n, sum(amount) over p total, sum(weight) over p w, max(wild) over p top from line where id < 60000 window p as (partition by at)) w
select id, count(*) over (), sum(odd) over p, max(tag) over p, round(avg(amount) filter (where id % 2 = 0) over p, 9), sum(bill) over (partition by code rows current row) from line where id < 12000 window p as (partition by weight, tag is null)
select sum(n * id) from (select id, count(*) over (partition by big) n from line where id < 60000) w
select count(*), sum(id) from (select id, rank() over (partition by code order by weight desc) place from line where id < 60000) w where place <= 3
select sum(1 / (n - 30000)) from (select row_number() over (order by tag) n from line where id < 40000) w -- fails
-- Joins by ranges.
select k.id, count(*), sum(l.id) from line l join kind k on l.bill >= k.starts and l.bill < k.ends where l.id % 100 = 2 group by 1
select k.id, count(l.id) from kind k left join line l on l.odd > k.low - 0.1 and l.odd <= k.low and l.id < 3000 group by 1
select count(*), sum(id) from line l where id % 7001 < 60 and not exists (select from kind k where k.high >= l.wild and k.high < l.wild + 0.5)

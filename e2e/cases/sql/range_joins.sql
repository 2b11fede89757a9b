-- Joins by inequalities: to intervals that overlap, are empty, long or open, with keys and without.
create table event (id int primary key, at int, until int, kind text, price numeric, name text collate "en-US-x-icu");
create table period (id int primary key, starts int, ends int, kind text, low numeric, name text collate "en-US-x-icu");
insert into event select i, nullif(i * 37 % 1000, 74), i * 37 % 1000 + i % 9, nullif('k' || i % 4, 'k3'), i % 90 / 8.0, chr(65 + i % 58) from generate_series(1, 2500) i;
insert into period select i, nullif(i * 7, 70), nullif(i * 7 + i % 13 - 2, 147), nullif('k' || i % 3, 'k2'), trim_scale(i / 8.0), chr(65 + i % 58) from generate_series(1, 120) i;
insert into period values (0, 5, 900, 'k0', 'NaN', null);

--> start
--> query select p.id, count(*), sum(e.id) from event e join period p on e.at >= p.starts and e.at < p.ends group by 1
--> query select p.id, count(*), sum(e.id) from event e join period p on e.at between p.starts and p.ends and e.kind = p.kind group by 1
--> query select p.id, count(*), sum(e.id) from event e join period p on e.at < p.ends and p.starts < e.until group by 1
--> query select p.id, count(*), sum(e.id) from event e join period p on p.starts between e.at - 2 and e.at + 2 group by 1
--> query select p.id, count(e.id) from period p left join event e on e.at > p.starts and e.at <= p.ends group by 1
--> query select count(*), count(p.id), sum(p.id) from event e left join period p on e.price > p.low and e.price <= p.low + 0.25
--> query select count(*), sum(id) from event e where not exists (select from period p where p.ends > e.at + 100 and p.kind = e.kind)
--> query select count(*), sum(p.id) from event e join period p on e.name > p.name where e.id < 200
--> query select count(*) from event e join period p on case when p.id > 0 and e.id > 1 then e.at / (e.id - 1) > 100 / p.id end and e.at < p.starts
--> query select count(*) from event e join period p on e.id - 1 > p.id * 1000 and e.id / (e.id - 1) < p.ends
--> query select id, sum(starts) over w, min(low) over w, avg(ends::float8) over w, count(ends) filter (where id % 2 = 0) over w from period window w as (partition by kind order by id rows between 2 following and 4 following)

delete from period where id = 0;

-- A pg_lsn has no sign: those from 80000000/0 up are the greatest, wherever values are ordered.
create table marks (id int primary key, kind int, lsn pg_lsn, seen pg_lsn[]);
insert into marks values (1, 1, '0/1', '{0/1}'), (2, 1, 'FFFFFFFF/FFFFFFFF', '{FFFFFFFF/1,0/2}'), (3, 2, '80000000/0', '{80000000/0}'),
    (4, 2, '7FFFFFFF/FFFFFFFF', '{}'), (5, 2, null, null), (6, 1, '0/0', '{0/0,null}'), (7, 1, '0/100', '{0/1,0/1}');
create table slots (lsn pg_lsn primary key);
insert into slots values ('0/1'), ('80000000/0');
--> start
--> view select lsn from marks order by lsn
--> view select id from marks order by lsn desc, id limit 3
--> view select id from marks order by seen, id
--> view select min(lsn), max(lsn), count(distinct lsn) from marks
--> view select kind, min(lsn), max(lsn), max(lsn) - min(lsn) as span, array_agg(lsn order by lsn) as every from marks group by kind
--> view select id, rank() over (order by lsn), max(lsn) over (order by id rows 1 preceding) from marks
--> view select id, greatest(lsn, '1/0'), least(lsn, '90000000/0'), lsn in ('0/1', '80000000/0') as listed from marks
--> view select id from marks where lsn > '7FFFFFFF/FFFFFFFF'
--> view select id from marks where lsn between '0/1' and 'FFFFFFFF/0'
--> view select m.id, s.lsn from marks m join slots s on m.lsn > s.lsn
--> view select id from marks join slots using (lsn)
--> view select lsn + 16 as later, lsn - 1 as earlier, lsn::text as shown from slots
--> query select percentile_disc(0.9) within group (order by lsn) from marks
--> query select lsn from slots where lsn = '80000000/0'

insert into marks values (8, 2, 'A0000000/5', '{A0000000/5}'), (9, 3, '1/0', null);
insert into slots values ('A0000000/5');

delete from marks where id in (2, 6);
update slots set lsn = 'FFFFFFFF/0' where lsn = '0/1';

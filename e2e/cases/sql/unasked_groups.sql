-- A subquery's aggregate or window raises no error for a group that no outer row asks for.
create table team (id int primary key);
create table score (id int primary key, team int, points int, marks int[], share float8);
insert into team values (1), (2);
insert into score values (1, 1, 2, '{1}', 0.5), (2, 1, 1, '{2}', 0.5), (3, 3, 0, '{1}', 2), (4, 3, 0, '{1,2}', 2);
--> start
--> both create function divided(a int, b int) returns int language sql immutable strict return a / b
--> both create aggregate quotient(int) (sfunc = divided, stype = int, initcond = '100')
--> view select id, (select array_agg(marks order by id) from score where team = t.id) as marks from team t
--> view select id, (select count(*) from score where team = t.id) as n, (select quotient(points) from score where team = t.id) as q from team t
--> view select id, (select quotient(points) from score where team = t.id group by team) as q from team t
--> view select id, (select max(q) from (select quotient(points) q from score where team = t.id group by id) s) as q from team t
--> view select id, (select percentile_disc(share) within group (order by points) from score where team = t.id group by share) as p from team t
--> view select t.id, tile from team t, lateral (select ntile(points) over (order by id) tile from score where team = t.id) s
--> view select t.id, nth from team t, lateral (select nth_value(id, points) over (order by id) nth from score where team = t.id) s
--> view select t.id, q from team t, lateral (select quotient(points) over (order by id) q from score where team = t.id) s

insert into team values (3);

delete from team where id = 3;

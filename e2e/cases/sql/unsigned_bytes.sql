-- A "char" is ordered by its byte, though from 128 up it prints in octal.
create table flags (id int primary key, c "char");
insert into flags values (1, 'a'), (2, '\377'), (3, '\200'), (4, '\'), (5, ''), (6, '~');
--> start
--> view select id from flags order by c
--> view select id, c > 'a' as later, rank() over (order by c desc) from flags

insert into flags values (7, '\201'), (8, 'A');

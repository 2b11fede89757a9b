-- A standard body keeps the collations that it was defined with, and one in a string takes the call's. Either way
-- the result has the collation of the arguments. Whatever the database's is, one of the two columns has another.
create table word (id int primary key, plain text collate "C", fancy text collate "en-US-x-icu");
insert into word values (1, 'a', 'a'), (2, 'B', 'B'), (3, 'c', 'c');
--> start
--> both create function fixed_less(a text, b text) returns bool return a < b
--> both create function late_less(a text, b text) returns bool language sql as 'select a < b'
--> both create function second_early(a text, b text) returns bool language sql as $$ select b < 'B' $$
--> both create function own_less(a text, b text) returns bool language sql as 'select a < b collate "C"'
--> both create function same(a text) returns text return a
--> both create function in_c(a text) returns text return a collate "C"
--> both create function in_icu(a int) returns text return chr(a) collate "en-US-x-icu"
--> both create function larger(a text) returns text return (select max(x) from unnest(array[a, 'B']) x)
--> both create function twice(a text) returns setof text begin atomic select a union all select least(a, 'B'); end
--> view select id, fixed_less(plain, 'B') a, fixed_less(fancy, 'B') b, late_less(plain, 'B') c, late_less(fancy, 'B') d from word
--> view select id, second_early(plain, 'a') a, second_early(fancy, 'a') b, own_less(plain collate "en-US-x-icu", 'B') c from word
--> view select id, same(plain) < 'B' a, same(fancy) < 'B' b, in_c(fancy) < 'B' c, in_icu(96 + id) < 'B' d, in_icu(96 + id) < 'B' collate "C" e from word
--> view select id, same(fancy collate "C") < fancy a, same(plain collate "en-US-x-icu") < 'B' b, larger(plain) c, larger(fancy) d, larger(fancy) < 'b' e from word
--> view select id, t, t < 'B' a from word, twice(fancy) t
--> query select fixed_less('a' collate "C", 'B') a, fixed_less('a' collate "en-US-x-icu", 'B') b, own_less('a' collate "en-US-x-icu", 'B') c

insert into word values (4, 'A', 'A');

-- A thousand small tables, which the transactions visit in turn.
{{range scaled 1000}}
create table tenant{{.}} (id integer primary key, name text, amount numeric(12, 2), day date);
insert into tenant{{.}} select i, 'name ' || i, i / 4.0, date '2020-01-01' + i from generate_series(1, 200) i;
{{end}}
--- view
select count(*), sum(amount) from tenant0
--- view
{{range scaled 1000}}{{if lt . 100}}select {{.}} as tenant, sum(amount) from tenant{{.}} union all {{end}}{{end}}select -1, 0
--- changes
do $$ begin
    for i in 1..{{scaled 20000}} loop
        execute format('update tenant%s set amount = amount + 1 where id = %s', i % {{scaled 1000}}, 1 + i % 199);
        commit;
    end loop;
end $$

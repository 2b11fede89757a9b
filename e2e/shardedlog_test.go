package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

// The flag -sharded runs any other test on a sharded log.
func TestShardedLogUnderRulesAndNewFlags(t *testing.T) {
	t.Parallel()
	onBothLogs(t, func(t *testing.T, p *rig.Pipeline) {
		must(t, rig.Psql(patience(t), p.Source, `
			create table renamed (tenant int, id int, secret text, essay text, primary key (id, tenant));
			create table hashed (email text primary key, essay text);
			create table filtered (id int primary key, tenant int, n int, essay text); alter table filtered replica identity full;
			alter table renamed alter essay set storage external; alter table hashed alter essay set storage external;
			insert into renamed select i % 5, i, 'hidden', repeat(md5(i::text), 100) from generate_series(1, 40) i;
			insert into hashed select 'user' || id, essay from renamed; insert into filtered select id, tenant, id, essay from renamed`))
		dir := t.TempDir()
		key, config := filepath.Join(dir, "key"), filepath.Join(dir, "config.yaml")
		must(t, os.WriteFile(key, []byte(strings.Repeat("k", 32)), 0o600))
		must(t, os.WriteFile(config, []byte(`
hash-key-file: `+key+`
transform:
  renamed: {rename: {tenant: client}, drop: [secret], keep: [tenant, id, essay]}
  hashed: {hash: [email], keep: [essay]}
  filtered: {filter: n % 3 > 0}
`), 0o600))
		for flags, want := range map[string]string{
			"--shard renamed=tenant --partitions 2": "the transform rules drop or rename that column remedy: give --shard one of its columns id, client",
			"--shard renamed=secret --partitions 2": "the transform rules drop or rename that column",
			"--shard renamed --partitions 2":        "as in orders=customer_id",
			"--shard renamed=id":                    "--shard needs --partitions",
			"--partitions 2":                        "--partitions needs --shard",
		} {
			output, status, err := p.Command(patience(t), "doctor", append(strings.Fields(flags), "--config", config)...)
			if must(t, err); status == 0 || !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
				t.Errorf("doctor %s: want %q:\n%s", flags, want, output)
			}
		}

		// The aggregator and the sink run throughout, and so meet partitions that were not there at their start.
		p.Env, p.ClickHouse = nil, testenv.ClickHouse(t).Database()
		p.SinkFlags = []string{"--clickhouse-history=*", "--clickhouse-sort-key=filtered=tenant"}
		must(t, p.Start(patience(t), rig.Aggregate, rig.Sink))
		const rules = "--shard renamed=client,hashed=email,filtered=tenant --partitions "
		command(t, p, "doctor --config "+config+" "+rules+"2", 0, "sharded: public.renamed by client")
		for _, flags := range []string{rules + "2", rules + "5", ""} {
			p.Flags = append(strings.Fields(flags), "--config", config)
			must(t, p.Start(patience(t), rig.Capture))
			value(t, connectStrict(t, p), "select count(*) from renamed, hashed, filtered")
			must(t, rig.Exec(patience(t), connect(t, p.Source), `
				update renamed set tenant = tenant + 1; update hashed set email = email || 'x';
				update filtered set tenant = tenant + 1; update filtered set tenant = tenant + 1, n = n + 1; delete from filtered where id = tenant`))
			command(t, p, "verify --config "+config, 0, "tables equal: 3, different: 0, not compared: 0 ClickHouse: ", "ClickHouse: tables equal: 3,")
			must(t, p.Kill(rig.Capture))
		}
		if output := p.Output(); strings.Count(output, "a table has changed, and is copied again") != 6 || strings.Count(output, "copied again") != 6 {
			t.Error("each change of the flags should copy the three tables, and nothing else any")
		}
	})
}

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

// service is a part of what docker-compose config prints.
type service struct {
	Image       string
	Command     []string
	Environment map[string]string
	Expose      []string
	Ports       []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
	Volumes     []struct{ Target string }
	DependsOn   map[string]struct{ Condition string } `json:"depends_on"`
	Healthcheck struct{ Test []string }
}

func (s service) ports() []string {
	ports := slices.Clone(s.Expose)
	for _, published := range s.Ports {
		ports = append(ports, strconv.Itoa(published.Target))
	}
	return ports
}

func (s service) variables() (variables []string) {
	for name, text := range s.Environment {
		variables = append(variables, name+"="+text)
	}
	return variables
}

// composition runs the services of the compose file natively.
type composition struct {
	*testing.T
	Services map[string]service
	// addrs has an address on loopback for each "service:port", from the start of that service.
	addrs     map[string]string
	processes map[string]*rig.Process
	started   map[string]bool
}

func (c *composition) up(name string) {
	if c.started[name] {
		return
	}
	c.started[name] = true
	s := c.Services[name]
	for needed, need := range s.DependsOn {
		if c.up(needed); need.Condition != "service_healthy" {
			c.Errorf("%s does not wait for %s to be healthy", name, needed)
		}
	}
	for _, port := range s.ports() {
		c.addrs[name+":"+port] = testenv.UnusedAddr(c.T)
	}
	volumes := mounts{}
	for _, volume := range s.Volumes {
		volumes[volume.Target] = c.TempDir()
	}
	relocate := func(text string) string { return c.readdress(name, volumes.apply(text)) }
	switch image, _, _ := strings.Cut(s.Image, ":"); image {
	case "postgres":
		c.addrs[name+":5432"] = startPostgresAsItsImage(c.T, s)
	case "apache/kafka":
		testenv.KafkaAsItsImage(c, c.addrs[name+":9092"], mapped(s.variables(), relocate))
	case "clickhouse":
		c.addrs[name+":9000"] = testenv.ClickHouseFor(c, s.Environment["CLICKHOUSE_USER"], s.Environment["CLICKHOUSE_PASSWORD"]).Addr
	default:
		c.processes[name] = startContainer(c.T, s.Command, s.variables(), relocate)
	}
	if check := mapped(s.Healthcheck.Test, relocate); len(check) > 0 {
		await(c.T, name+" to be healthy", func() bool { return exec.CommandContext(c.Context(), check[1], check[2:]...).Run() == nil })
	}
}

var hostAndPort = regexp.MustCompile(`(\b[a-z]+|0\.0\.0\.0|127\.0\.0\.1)([:/])(\d{4})\b`)

// readdress moves the addresses in one service's setting. Each must be its own, or one of a service that has started.
func (c *composition) readdress(own, text string) string {
	return hostAndPort.ReplaceAllStringFunc(text, func(address string) string {
		parts := hostAndPort.FindStringSubmatch(address)
		host, separator, port := parts[1], parts[2], parts[3]
		if strings.Contains(host, ".") {
			host = own
		}
		moved, found := c.addrs[host+":"+port]
		if !found {
			c.Fatalf("%s names %s, which no service that it depends on has", own, address)
		}
		return strings.Replace(moved, ":", separator, 1)
	})
}

func startPostgresAsItsImage(t *testing.T, s service) string {
	// The first two undo what the tests' servers have, and the image's has not.
	settings := []string{"wal_level=replica", "max_slot_wal_keep_size=-1"}
	for option := range slices.Chunk(s.Command[1:], 2) {
		if settings = append(settings, option[1]); option[0] != "-c" {
			t.Fatalf("postgres has the option %s", option[0])
		}
	}
	server := testenv.Postgres(t, settings...)
	database, err := server.CreateDatabase(patience(t), s.Environment["POSTGRES_DB"])
	must(t, err)
	must(t, rig.Exec(patience(t), connect(t, database),
		fmt.Sprintf("create user %s superuser password '%s'", s.Environment["POSTGRES_USER"], s.Environment["POSTGRES_PASSWORD"])))
	return fmt.Sprint("127.0.0.1:", server.Port)
}

func TestCompose(t *testing.T) {
	t.Parallel()
	const secret = "0only4tests"
	compose := condaTool(t, "docker-compose=5.5.1", "docker-compose")
	config := exec.CommandContext(patience(t), compose, "--file", "../compose/compose.yaml", "config", "--format", "json")
	config.Env = []string{"DEMO_PASSWORD=" + secret, "HOME=" + t.TempDir()}
	c := &composition{T: t, addrs: map[string]string{}, processes: map[string]*rig.Process{}, started: map[string]bool{}}
	must(t, json.Unmarshal([]byte(outputOf(t, config)), &struct{ Services *map[string]service }{&c.Services}))
	if image := c.Services["kafka"].Image; image != "apache/kafka:"+testenv.KafkaVersion {
		t.Errorf("%s is not the version that is tested", image)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Services)) {
		s := c.Services[name]
		if s.Image != "" && !regexp.MustCompile(`:\d+\.\d+`).MatchString(s.Image) {
			t.Errorf("%s is not pinned", s.Image)
		}
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes %d beyond loopback", name, port.Target)
			}
		}
		c.up(name)
	}
	trading := regexp.MustCompile("the firm is trading")
	_, err := c.processes["workload"].Await(patience(t), trading)
	must(t, err)

	// A workload that starts again finds its tables and views.
	must(t, c.processes["workload"].End(syscall.SIGTERM))
	c.started["workload"] = false
	c.up("workload")
	_, err = c.processes["workload"].Await(patience(t), trading)
	must(t, err)

	login := "demo:" + secret + "@"
	source := connect(t, "postgres://"+login+c.addrs["postgres:5432"]+"/firm")
	last := value(t, source, "select max(id) from trades")
	awaitSink(t, "clickhouse://"+c.addrs["clickhouse:9000"]+"/firm", "select max(id) > "+last+" from trades", "1")
	judgeDemo(t, source, connect(t, "postgres://"+login+c.addrs["aggregator:7432"]+"/firm?options=-cdaybreak.consistency%3Dstrict"))
	if _, page := fetchPage(t, login+c.addrs["aggregator:7480"], "/"); !strings.Contains(page, `data-demo="true"`) {
		t.Errorf("the dashboard does not open on the firm's page:\n%s", page)
	}
}

func TestWorkloadRefusesAnotherDatabase(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, "create schema shop; create table shop.orders (id int primary key)"))
	command(t, p, "workload", 1, "has tables that are not the demo's")
	if tables := value(t, source, "select count(*) from pg_stat_user_tables"); tables != "1" {
		t.Errorf("the database has %s tables", tables)
	}
}

// Package debezium runs Debezium's PostgreSQL connector on a Kafka Connect worker, as a peer for capture.
package debezium

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
	"daybreak/internal/loopback"
	"daybreak/internal/testenv"
)

// These releases are fetched from Maven Central.
const (
	Version        = "3.7.1.Final"
	ConnectVersion = "4.3.1"
	logger         = "org.slf4j:slf4j-simple:1.7.36"
)

// Without a schema in every message, JSON is a fraction of its default size.
const workerConfig = `bootstrap.servers=%s
listeners=http://%s
offset.storage.file.filename=%s
plugin.discovery=service_load
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
key.converter.schemas.enable=false
value.converter.schemas.enable=false
`

// Tuning is settings of a connector.
type Tuning map[string]string

var (
	// Throughput works in large batches.
	Throughput = Tuning{
		"max.batch.size": "8192", "max.queue.size": "32768", "poll.interval.ms": "10",
		"producer.override.batch.size": "524288", "producer.override.linger.ms": "20", "producer.override.compression.type": "lz4",
	}
	// Latency holds nothing back, and writes decimals as Flink reads them.
	Latency = Tuning{"poll.interval.ms": "1", "producer.override.linger.ms": "0", "decimal.handling.mode": "string"}
)

var started = regexp.MustCompile(`Kafka Connect started`)

// Worker is a standalone Kafka Connect.
type Worker struct {
	*rig.Process
	addr, broker string
}

// Start starts a worker with no connector, which keeps its files in dir.
func Start(ctx context.Context, dir, broker string) (*Worker, error) {
	jars, err := testenv.Jars(ctx, "org.apache.kafka:connect-runtime:"+ConnectVersion, "io.debezium:debezium-connector-postgres:"+Version, logger)
	if err != nil {
		return nil, err
	}
	addr, err := loopback.Reserve()
	if err != nil {
		return nil, err
	}
	w, config := &Worker{addr: addr.String(), broker: broker}, filepath.Join(dir, "connect.properties")
	if err := os.WriteFile(config, fmt.Appendf(nil, workerConfig, broker, w.addr, filepath.Join(dir, "offsets")), 0o600); err != nil {
		return nil, err
	}
	w.Process, err = rig.Spawn(nil, "java", "-Xms2g", "-Xmx2g", "-XX:+UseG1GC", "-XX:-UsePerfData", "-Djava.io.tmpdir="+dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.connect.runtime.Connect=info",
		"-cp", filepath.Join(jars, "*"), "org.apache.kafka.connect.cli.ConnectStandalone", config)
	if err != nil {
		return nil, err
	}
	if _, err := w.Await(ctx, started); err != nil {
		return nil, errors.Join(err, w.Kill())
	}
	return w, nil
}

// Connector streams a slot's changes into a topic for each table. It takes no snapshot.
type Connector struct {
	Name        string // of its slot too, which must exist
	Publication string
	Source      string // the database's URL
	Tables      []string
	Tuning      Tuning
}

// Topic names a table's topic.
func (c Connector) Topic(table string) string { return c.Name + ".public." + table }

// Add creates a connector's topics, and starts it.
func (w *Worker) Add(ctx context.Context, c Connector) error {
	source, err := pgconn.ParseConfig(c.Source)
	if err != nil {
		return err
	}
	if err := w.createTopics(ctx, c); err != nil {
		return err
	}
	config := Tuning{
		"connector.class": "io.debezium.connector.postgresql.PostgresConnector", "plugin.name": "pgoutput", "snapshot.mode": "no_data",
		"topic.prefix": c.Name, "slot.name": c.Name, "publication.name": c.Publication, "publication.autocreate.mode": "disabled",
		"database.hostname": source.Host, "database.port": fmt.Sprint(source.Port), "database.dbname": source.Database,
		"database.user": source.User, "database.password": source.Password, "database.sslmode": "disable",
	}
	maps.Copy(config, c.Tuning)
	body, err := json.Marshal(config)
	if err != nil {
		return err
	}
	return w.call(ctx, http.MethodPut, c.Name+"/config", body)
}

// Remove stops a connector.
func (w *Worker) Remove(ctx context.Context, c Connector) error {
	return w.call(ctx, http.MethodDelete, c.Name, nil)
}

func (w *Worker) call(ctx context.Context, method, path string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+w.addr+"/connectors/"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the worker answered %s: %s", response.Status, answer)
	}
	return err
}

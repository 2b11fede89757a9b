package testenv

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const kafkaConfig = `process.roles=broker,controller
node.id=1
log.dirs={dir}/data
listeners=PLAINTEXT://{plain},SSL://{tls},SASL_SSL://{sasl},CONTROLLER://{controller}
advertised.listeners=PLAINTEXT://{advertised},SSL://{tls},SASL_SSL://{sasl}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
controller.listener.names=CONTROLLER
controller.quorum.voters=1@{controller}
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
log.cleaner.dedupe.buffer.size=2097152
log.initial.task.delay.ms=1000
log.retention.check.interval.ms=1000
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
ssl.keystore.type=PEM
ssl.keystore.location={dir}/keystore.pem
ssl.truststore.type=PEM
ssl.truststore.location={dir}/cert.pem
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
`

func (b *Broker) configFile() string { return filepath.Join(b.dir, "server.properties") }

// format chooses the broker's addresses and secrets, and prepares its directory.
func (b *Broker) format(ctx context.Context) error {
	addrs, err := reserve("plain", "tls", "sasl", "controller")
	if err != nil {
		return err
	}
	addr := func(listener string) string { return addrs[listener].String() }
	b.Addr, b.TLSAddr, b.SASLAddr = addr("plain"), addr("tls"), addr("sasl")
	b.User, b.Password = "daybreak", "p@/:"+rand.Text() // A URL has to escape it.
	config := strings.NewReplacer("{dir}", b.dir, "{plain}", b.Addr, "{tls}", b.TLSAddr, "{sasl}", b.SASLAddr,
		"{advertised}", cmp.Or(b.proxy, b.Addr), "{controller}", addr("controller"), "{user}", b.User, "{password}", b.Password).Replace(kafkaConfig)
	if err := errors.Join(b.writeCertificate(), os.WriteFile(b.configFile(), []byte(config), 0o600)); err != nil {
		return err
	}
	login := fmt.Sprintf("=[name=%s,password=%s]", b.User, b.Password)
	output, err := exec.CommandContext(ctx, "java", slices.Concat(b.java, []string{
		"kafka.tools.StorageTool", "format", "--config", b.configFile(), "--cluster-id", "ZGF5YnJlYWstYnJva2VyIQ",
		"--add-scram", "SCRAM-SHA-256" + login, "--add-scram", "SCRAM-SHA-512" + login,
	})...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("format its storage, which needs Java 17 or later: %w\n%s", err, output)
	}
	return nil
}

func (b *Broker) writeCertificate() error {
	var err error
	if b.CertFile, b.KeyFile, err = Certificate(b.dir); err != nil {
		return err
	}
	certPEM, certErr := os.ReadFile(b.CertFile)
	keyPEM, keyErr := os.ReadFile(b.KeyFile)
	return errors.Join(certErr, keyErr, os.WriteFile(filepath.Join(b.dir, "keystore.pem"), slices.Concat(keyPEM, certPEM), 0o600))
}

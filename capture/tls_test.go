package capture_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/url"
	"testing"
	"time"

	"daybreak/internal/testenv"
)

// A backlog makes reads coalesce, beneath the encryption.
func TestBacklogOverTLS(t *testing.T) {
	r := newRigAt(t, testenv.Postgres(t).URL("postgres"), oneTable)
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	r.must(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	r.must(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	r.must(err)
	// The server writes the files itself, because it has to own them.
	for file, block := range map[string]*pem.Block{"server.crt": {Type: "CERTIFICATE", Bytes: certificate}, "server.key": {Type: "PRIVATE KEY", Bytes: key}} {
		r.exec(fmt.Sprintf(`copy (select string_to_table('%s', E'\n')) to program 'umask 077; cat > %s'`, pem.EncodeToMemory(block), file))
	}
	r.exec("alter system set ssl = on")
	r.exec("select pg_reload_conf()")
	r.until("the server offers TLS", func() bool { return r.holds("current_setting('ssl')::bool") })
	source, err := url.Parse(r.config.Source)
	r.must(err)
	source.RawQuery = "sslmode=require"
	r.config.Source = source.String()

	r.start().verify().stop()
	r.exec("insert into t select generate_series(2, 50000)")
	r.start().verify().step("delete from t where id > 10", 0)
}

package cluster

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"fmt"
	"math/big"
	"time"
)

// minSecret keeps a secret from being guessed from the public key, which anyone who connects is shown.
const minSecret = 32

// ErrNoSecret refuses one that is too short.
var ErrNoSecret = fmt.Errorf("nodes need a shared secret of at least %d characters", minSecret)

// peerName is in every node's certificate, whatever its address.
const peerName = "node.daybreak.invalid"

// Credentials returns the settings for both ends of a connection between nodes. All nodes derive one key from the
// secret, and each end proves that it has that. So the secret never travels, not even to a wrong address.
func Credentials(secret []byte) (*tls.Config, error) {
	if len(secret) < minSecret {
		return nil, ErrNoSecret
	}
	seed, err := hkdf.Key(sha256.New, secret, nil, "daybreak cluster key 1", ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: peerName}, DNSNames: []string{peerName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key, Leaf: certificate}},
		RootCAs: trusted, ServerName: peerName, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}, nil
}

// keyOf returns a short digest of the public key in some Credentials.
func keyOf(credentials *tls.Config) string {
	digest := sha256.Sum256(credentials.Certificates[0].Leaf.RawSubjectPublicKeyInfo)
	return hex.EncodeToString(digest[:8])
}

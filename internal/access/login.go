package access

import (
	"crypto/hmac"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/xdg-go/scram"

	"daybreak/internal/sqlstate"
)

// Anonymous is the name of a client of HTTP or Flight when there are no users.
const Anonymous = "daybreak"

var (
	errNoLogin     = sqlstate.InvalidAuthorizationSpecification.Errorf("a user name and a password are required")
	errWrongSecret = sqlstate.InvalidPassword.Errorf("password authentication failed").
			WithHint("After %d wrong passwords for a name from one address, one attempt is taken in %s, and the others fail even if they are right.", freeFailures, failureCost)
)

func (p *Policy) verifierOf(name string) *verifier {
	if user := p.config.Users[name]; user != nil {
		return user.verifier
	}
	return decoy(name)
}

// refuse logs a failed login. A name that is no user's may be a password in the wrong field.
func (p *Policy) refuse(name, client string) error {
	if p.config.Users[name] == nil {
		name = "(unknown)"
	}
	p.logger.Warn("a login failed", "user", name, "client", client)
	return errWrongSecret
}

// decide ends an attempt with a password. One that is throttled fails like any other, so it shows neither whether the
// password was right nor whether the user exists.
func (p *Policy) decide(name, client string, isRight bool) error {
	if p.config.Users[name] != nil && p.throttle.admits(guesserOf(name, client), isRight) {
		return nil
	}
	return p.refuse(name, client)
}

// Login returns the name of the user whom an Authorization header proves: by Basic, or by a Token.
func (p *Policy) Login(authorization, client string) (string, error) {
	if len(p.config.Users) == 0 {
		return Anonymous, nil
	}
	if token, ok := strings.CutPrefix(authorization, "Bearer "); ok {
		encoded, _, _ := strings.Cut(token, ".")
		name, err := base64.RawURLEncoding.DecodeString(encoded)
		if err != nil || !hmac.Equal([]byte(token), []byte(Token(string(name)))) {
			return "", p.refuse(string(name), client)
		}
		return string(name), nil
	}
	// Some of Flight's clients leave the padding out.
	if scheme, encoded, _ := strings.Cut(authorization, " "); len(encoded)%4 > 1 {
		authorization = scheme + " " + encoded + "=="[len(encoded)%4-2:]
	}
	name, password, ok := (&http.Request{Header: http.Header{"Authorization": {authorization}}}).BasicAuth()
	if !ok {
		return "", errNoLogin
	}
	v := p.verifierOf(name)
	if p.throttle.holds(guesserOf(name, client)) {
		v = decoy(name) // The user's own is quicker with the right password.
	}
	if err := p.decide(name, client, v.accepts(password)); err != nil {
		return "", err
	}
	return name, nil
}

// Token stands for a user who has logged in, until the process ends.
func Token(name string) string {
	text := base64.RawURLEncoding.EncodeToString
	return text([]byte(name)) + "." + text(digest("token "+name))
}

// SCRAM is one login by SCRAM-SHA-256, in which the password is never sent.
type SCRAM struct {
	// Mechanisms are what to offer the client.
	Mechanisms   []string
	conversation *scram.ServerConversation
	decide       func(isRight bool) error
}

// StartSCRAM begins a login. Under TLS a client may bind it to the certificate, so that nobody in between can relay it.
func (p *Policy) StartSCRAM(name, client string) (*SCRAM, error) {
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return p.verifierOf(name).StoredCredentials, nil })
	if err != nil {
		return nil, err
	}
	s := &SCRAM{Mechanisms: []string{"SCRAM-SHA-256"}, conversation: server.NewConversation()}
	s.decide = func(isRight bool) error { return p.decide(name, client, isRight) }
	if p.certificate == nil {
		return s, nil
	}
	// The binding is undefined for some kinds of signature, such as Ed25519's.
	own := &tls.ConnectionState{PeerCertificates: []*x509.Certificate{p.certificate.current().Leaf}}
	if binding, err := scram.NewTLSServerEndpointBinding(own); err == nil {
		s.Mechanisms, s.conversation = []string{"SCRAM-SHA-256-PLUS", "SCRAM-SHA-256"}, server.NewConversationWithChannelBinding(binding)
	}
	return s, nil
}

// Step answers a message of the client. The user is proved once it has answered two.
func (s *SCRAM) Step(message []byte) ([]byte, error) {
	answer, err := s.conversation.Step(string(message))
	if err != nil || s.conversation.Done() {
		if err := s.decide(err == nil); err != nil {
			return nil, err
		}
	}
	return []byte(answer), nil
}

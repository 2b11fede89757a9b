// Package access decides who may reach daybreak's listeners, and holds the list of what each user may do.
package access

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"syscall"
)

// Config is the same for all of a process's listeners. Its zero value lets in anyone who can reach loopback.
type Config struct {
	Users Users
	// CertFile and KeyFile are PEM files. With them every listener demands TLS.
	CertFile, KeyFile string
	// AllowCleartext says that something else, such as a proxy, encrypts what leaves the machine.
	AllowCleartext bool
}

// Policy is a Config that has been checked. It is safe for concurrent use.
type Policy struct {
	config Config
	logger *slog.Logger
	// certificate is nil without TLS.
	certificate *certificate
	throttle    throttle
}

// Load reads the certificate, if there is one. Failed logins go to the logger.
func Load(config Config, logger *slog.Logger) (*Policy, error) {
	p := &Policy{config: config, logger: logger}
	switch {
	case config.CertFile == "" && config.KeyFile == "":
		return p, nil
	case config.CertFile == "" || config.KeyFile == "":
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	p.certificate = &certificate{certFile: config.CertFile, keyFile: config.KeyFile, logger: logger}
	return p, p.certificate.read()
}

// Users returns the list, which is empty if anyone may do anything.
func (p *Policy) Users() Users { return p.config.Users }

// TLS returns a listener's settings, or nil if there is no TLS.
func (p *Policy) TLS() *tls.Config {
	if p.certificate == nil {
		return nil
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.certificate.current(), nil }}
}

// Secure has a listener speak TLS from the first byte, if there is TLS.
func (p *Policy) Secure(listener net.Listener) net.Listener {
	if p.certificate == nil {
		return listener
	}
	return tls.NewListener(listener, p.TLS())
}

// Listen binds the address that a flag gave, unless that would expose data or passwords.
func (p *Policy) Listen(flag, address string) (*net.TCPListener, error) {
	return listen(flag, address, p.permits)
}

// ListenAnywhere is Listen for a server that authenticates and encrypts by means of its own.
func ListenAnywhere(flag, address string) (*net.TCPListener, error) {
	return listen(flag, address, func(net.IP) error { return nil })
}

func listen(flag, address string, permits func(net.IP) error) (*net.TCPListener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w; give a host and port, such as 127.0.0.1:7432", flag, address, err)
	}
	if err := permits(resolved.IP); err != nil {
		return nil, fmt.Errorf("%s %s is not a loopback address, and %w", flag, address, err)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use, perhaps by another daybreak: stop that, or choose another port with %s", address, flag)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

func (p *Policy) permits(ip net.IP) error {
	switch {
	case ip.IsLoopback():
		return nil
	case len(p.config.Users) == 0:
		return errors.New("there are no users, so anyone who reached it would be let in; give --users and --tls-cert, or use 127.0.0.1")
	case p.certificate == nil && !p.config.AllowCleartext:
		return errors.New("without TLS passwords and data would cross the network in clear; give --tls-cert and --tls-key, " +
			"or --allow-cleartext if a proxy or a mesh encrypts for daybreak")
	default:
		return nil
	}
}

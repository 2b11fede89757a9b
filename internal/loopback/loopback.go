// Package loopback reserves ports for servers that must be told where to listen.
package loopback

import (
	"errors"
	"net"
	"sync"
)

// held keeps the collector from closing the connections that reserve ports.
var held struct {
	sync.Mutex
	conns []net.Conn
}

// Reserve returns an address that nothing listens on, and whose port the system gives to nobody else while this
// process lives. A port that is merely free can go to any new socket before its server has started, or while it restarts.
//
// An idle connection keeps the port in use. That does not hinder a server that sets SO_REUSEADDR, as those of Go, Java,
// PostgreSQL and ClickHouse do.
func Reserve() (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return nil, err
	}
	server, err := listener.Accept()
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	held.Lock()
	defer held.Unlock()
	held.conns = append(held.conns, client, server)
	return listener.Addr().(*net.TCPAddr), nil
}

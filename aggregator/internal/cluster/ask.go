package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"daybreak/aggregator/internal/engine"
	"daybreak/internal/sqlstate"
)

const (
	// movePatience is how long a statement waits for a partition that nobody answers for, and movePoll how often it asks.
	movePatience, movePoll = 15 * time.Second, 200 * time.Millisecond
	connectPatience        = 3 * time.Second
	// heldBytes of a reply are held back, so that another holder can still be asked if the first dies.
	heldBytes = 1 << 20
)

// client asks the holders of partitions. It is safe for concurrent use.
type client struct {
	// find is as in service, and holders lists the other nodes to try.
	find     func(partition int) answerer
	holders  func(partition int) []string
	secure   credentials.TransportCredentials
	patience time.Duration

	mu    sync.Mutex
	peers map[string]*grpc.ClientConn
}

func newClient(secure *tls.Config, find func(partition int) answerer, holders func(partition int) []string) *client {
	return &client{find: find, holders: holders, secure: credentials.NewTLS(secure), patience: movePatience, peers: map[string]*grpc.ClientConn{}}
}

// Ask implements engine.Shards.
func (c *client) Ask(ctx context.Context, partition int, request []byte, take func(body []byte) error) error {
	var cause error
	for overdue, hasWaited := time.After(c.patience), false; ; hasWaited = true {
		var holders []answerer
		if own := c.find(partition); own != nil {
			holders = append(holders, own)
		}
		for _, address := range c.holders(partition) {
			holders = append(holders, peer{c, address, partition})
		}
		isPast, isDeclined := len(holders) > 0, len(holders) > 0
		for _, holder := range holders {
			r := reply{take: take}
			switch cause = holder.Answer(ctx, request, r.add); {
			case cause == nil:
				return r.flush()
			case ctx.Err() != nil:
				return ctx.Err()
			case !isUnable(cause):
				return cause
			case r.hasBegun:
				return Missing(partition, cause)
			}
			code := sqlstate.From(cause).Code
			isPast, isDeclined = isPast && code == sqlstate.SnapshotTooOld, isDeclined && code == sqlstate.FeatureNotSupported
			if code == engine.CatchingUp {
				overdue = time.After(c.patience + 2*movePoll)
			}
		}
		// Waiting would change no plan, and bring no state back. If one was lost during a wait, though, the statement is
		// worth sending again.
		if isPast && hasWaited {
			return Missing(partition, cause)
		} else if isPast || isDeclined {
			return sqlstate.From(cause).Code.Errorf("shard %d cannot answer: %v", partition, cause)
		}
		select {
		case <-time.After(movePoll):
		case <-overdue:
			return Missing(partition, cause)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// reply is one holder's.
type reply struct {
	take  func(body []byte) error
	held  [][]byte
	bytes int
	// hasBegun says that some of it has been passed on.
	hasBegun bool
}

func (r *reply) add(body []byte) error {
	if r.held, r.bytes = append(r.held, body), r.bytes+len(body); r.bytes < heldBytes {
		return nil
	}
	return r.flush()
}

func (r *reply) flush() (err error) {
	for i := 0; i < len(r.held) && err == nil; i++ {
		err = r.take(r.held[i])
	}
	r.held, r.hasBegun = nil, true
	return err
}

// peer is a shard on another node.
type peer struct {
	*client
	address   string
	partition int
}

// Answer implements answerer.
func (p peer) Answer(ctx context.Context, request []byte, send func(body []byte) error) error {
	conn, err := p.connect(p.address)
	if err != nil {
		return p.unable(err)
	}
	ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(ctx, partitionHeader, strconv.Itoa(p.partition)))
	defer cancel()
	stream, err := flight.NewClientFromConn(conn, nil).DoGet(ctx, &flight.Ticket{Ticket: request})
	if err != nil {
		return p.unable(err)
	}
	for {
		message, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return p.unable(err)
		case len(message.AppMetadata) > 0:
			return readFailure(message.AppMetadata)
		}
		if err := send(message.DataBody); err != nil {
			return err
		}
	}
}

func (p peer) unable(err error) error {
	return engine.UnableError{Cause: fmt.Errorf("%s: %s", p.address, status.Convert(err).Message())}
}

// connect returns the connection to a node, which is made at the first call. It forgets those that have failed, so that
// they are tried afresh, and those of nodes that are gone do not pile up.
func (c *client) connect(address string) (conn *grpc.ClientConn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn = c.peers[address]; conn != nil && conn.GetState() != connectivity.TransientFailure {
		return conn, nil
	}
	for other, conn := range c.peers {
		if conn.GetState() == connectivity.TransientFailure {
			_ = conn.Close() // It fails only the second time.
			delete(c.peers, other)
		}
	}
	conn, err = grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(c.secure), grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: pingPatience}),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: connectPatience}))
	if err == nil {
		c.peers[address] = conn
	}
	return conn, err
}

func (c *client) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.peers {
		_ = conn.Close() // It fails only the second time.
	}
	clear(c.peers)
}

// failure is how a reply ends if it has an error.
type failure struct {
	Error *sqlstate.Error
	// IsUnable says that it is the holder's, and not the statement's.
	IsUnable bool
}

func readFailure(text []byte) error {
	var f failure
	switch err := json.Unmarshal(text, &f); {
	case err != nil:
		return err
	case f.IsUnable:
		return engine.UnableError{Cause: f.Error}
	default:
		return f.Error
	}
}

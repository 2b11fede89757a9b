package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"daybreak/aggregator/internal/engine"
	"daybreak/internal/sqlstate"
)

// Nodes speak Arrow Flight. A DoGet names a partition in a header, and has the engine's request for its ticket. Each
// message of the reply has a body of rows, or as the last, a failure for its metadata. After an error of the call
// itself, another holder is asked.

const partitionHeader = "daybreak-partition"

// A peer that has gone silent is given up after both of these. gRPC allows no less for the first.
const pingAfter, pingPatience = 10 * time.Second, 5 * time.Second

// farewell is how long the calls under way can hold up a node that has handed its partitions over.
const farewell = 2 * time.Second

// answerer is the engine of a shard.
type answerer interface {
	Answer(ctx context.Context, request []byte, send func(body []byte) error) error
}

// service answers for the shards that find finds. It returns nil for a partition that is not here.
type service struct {
	flight.BaseFlightServer
	find func(partition int) answerer
}

func (n *Node) answerer(partition int) answerer {
	if shard := n.Shard(partition); shard != nil {
		return shard
	}
	return nil
}

// serve answers other nodes until ctx ends. Only those that know the secret get past the TLS handshake.
func serve(ctx context.Context, listener net.Listener, secure *tls.Config, find func(partition int) answerer) error {
	rpc := grpc.NewServer(grpc.Creds(credentials.NewTLS(secure)), grpc.MaxRecvMsgSize(math.MaxInt32), grpc.ConnectionTimeout(pingAfter),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: pingAfter}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingAfter / 2}))
	flight.RegisterFlightServiceServer(rpc, &service{find: find})
	served := make(chan error, 1)
	go func() { served <- rpc.Serve(listener) }()
	defer rpc.Stop()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
		defer time.AfterFunc(farewell, rpc.Stop).Stop()
		rpc.GracefulStop()
		return nil
	}
}

// DoGet implements flight.FlightServer.
func (s *service) DoGet(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	ctx := stream.Context()
	partition, err := strconv.Atoi(strings.Join(metadata.ValueFromIncomingContext(ctx, partitionHeader), ","))
	if err != nil {
		return status.Errorf(codes.InvalidArgument, "the header %s must have a number", partitionHeader)
	}
	shard := s.find(partition)
	if shard == nil {
		return status.Error(codes.Unavailable, "the node has not loaded it")
	}
	err = shard.Answer(ctx, ticket.Ticket, func(body []byte) error { return stream.Send(&flight.FlightData{DataBody: body}) })
	if err == nil || ctx.Err() != nil {
		return err
	}
	text, err := json.Marshal(failure{sqlstate.From(err), isUnable(err)})
	if err != nil {
		return err
	}
	return stream.Send(&flight.FlightData{AppMetadata: text})
}

func isUnable(err error) bool {
	_, is := errors.AsType[engine.UnableError](err)
	return is
}

package aggregator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"daybreak/aggregator/internal/cluster"
	"daybreak/aggregator/internal/engine"
	"daybreak/changelog"
	"daybreak/changelog/group"
	"daybreak/internal/access"
)

// Cluster makes an aggregator a node, which holds some of a log's partitions and asks other nodes about the rest.
type Cluster struct {
	// Group names the nodes that it shares the partitions with.
	Group string
	// Listen is the address for other nodes. Advertise is the host, and perhaps the port, by which they know it, or "".
	Listen, Advertise string
	Secret            []byte
	// HandOver is how long it may take to stop.
	HandOver time.Duration
}

// ErrNoSecret is wrapped by the error for a Cluster whose Secret is missing or too short.
var ErrNoSecret = cluster.ErrNoSecret

var groupName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// JoinCluster binds the address for other nodes, and returns the one that they are told. It must come before Run.
func (a *Aggregator) JoinCluster(c Cluster) (address string, err error) {
	if !groupName.MatchString(c.Group) {
		return "", fmt.Errorf("--cluster %q is not a name of up to 63 letters, digits, dots, hyphens and underscores", c.Group)
	}
	a.node = cluster.Config{Group: c.Group, HandOver: c.HandOver, Logger: a.logger}
	if a.node.TLS, err = cluster.Credentials(c.Secret); err != nil {
		return "", err
	}
	if a.peers, err = access.ListenAnywhere("--cluster-listen", c.Listen); err != nil {
		return "", err
	}
	a.node.Address, err = advertised(c.Advertise, a.peers.Addr().(*net.TCPAddr))
	return a.node.Address, err
}

var hostName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`)

// advertised completes what --cluster-advertise gives from the address that is bound.
func advertised(given string, bound *net.TCPAddr) (string, error) {
	if given == "" && bound.IP.IsUnspecified() {
		return "", errors.New("--cluster-listen takes every address of this machine, so give --cluster-advertise the one by which other nodes reach it")
	} else if given == "" {
		return bound.String(), nil
	}
	host, port, err := net.SplitHostPort(given)
	if err != nil {
		host, port = strings.Trim(given, "[]"), strconv.Itoa(bound.Port)
	}
	ip := net.ParseIP(host)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || ip.IsUnspecified() || ip == nil && !hostName.MatchString(host) {
		return "", fmt.Errorf("--cluster-advertise %q is not a host that other nodes can reach, such as 10.0.0.7 or node-1:7434", given)
	}
	return net.JoinHostPort(host, port), nil
}

// runNode is Run for a node. Each partition has checkpoints of its own, which all its holders share.
func (a *Aggregator) runNode(ctx context.Context, log changelog.Log, checkpoints Checkpoints) error {
	coordinator, ok := log.(group.Coordinator)
	if !ok {
		return errors.New("--cluster needs a log on Kafka, whose consumer groups share out the partitions")
	}
	keepCheckpoints := func(e *engine.Engine, partition int) {
		e.KeepCheckpoints(checkpoints.Partition(partition))
	}
	config, own := a.node, engine.New(log, a.logger)
	keepCheckpoints(own, 0)
	config.Prepare = keepCheckpoints
	config.Listener = a.peers
	return a.serve(ctx, own, cluster.NewNode(own, coordinator, config))
}

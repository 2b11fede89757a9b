package main

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"daybreak/aggregator"
)

const clusterSecretVariable = envPrefix + "_CLUSTER_SECRET"

// clusterFlags make an aggregator one of several that share a sharded log.
type clusterFlags struct {
	Cluster           string `placeholder:"GROUP" help:"Share the partitions of a log on Kafka with the other nodes of this group. Each further group is a replica."`
	ClusterListen     string `default:"127.0.0.1:7434" placeholder:"ADDR" help:"Address for other nodes. Default: ${default}."`
	ClusterAdvertise  string `placeholder:"HOST[:PORT]" help:"Where other nodes reach this one. Default: --cluster-listen."`
	ClusterSecretFile string `placeholder:"FILE" help:"File with the secret that all nodes share. Or set DAYBREAK_CLUSTER_SECRET."`
	HandOver          period `default:"25s" placeholder:"TIME" help:"How long a node that is stopped waits for others to take its partitions. Default: ${default}."`
}

// Validate is called by kong.
func (c *aggregateCommand) Validate() error {
	switch {
	case c.Cluster == "":
		return nil
	case !c.isKafka():
		return errors.New("--cluster needs --log kafka://host:port/topic, since Kafka shares out the partitions")
	case c.Checkpoints == "":
		return errors.New("--cluster needs --checkpoints: a bucket or a directory that all nodes share, through which partitions move")
	}
	return nil
}

// joinCluster does nothing without --cluster.
func (c *aggregateCommand) joinCluster(server *aggregator.Aggregator, logger *slog.Logger) error {
	if c.Cluster == "" {
		return nil
	}
	secret, err := readSecret("--cluster-secret-file", c.ClusterSecretFile, clusterSecretVariable)
	if err != nil {
		return err
	}
	address, err := server.JoinCluster(aggregator.Cluster{
		Group: c.Cluster, Listen: c.ClusterListen, Advertise: c.ClusterAdvertise, Secret: secret, HandOver: time.Duration(c.HandOver),
	})
	if errors.Is(err, aggregator.ErrNoSecret) {
		return fmt.Errorf("%w: make one with `openssl rand -hex 32`, and give it to each in --cluster-secret-file or %s", err, clusterSecretVariable)
	} else if err == nil {
		logger.Info("listening", "nodes", address)
	}
	return err
}

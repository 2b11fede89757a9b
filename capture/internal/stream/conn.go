// Package stream is the replication connection: it makes the slot, and receives its messages in runs.
package stream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/capture/internal/source"
	"daybreak/internal/frame"
)

// Conn is a replication connection. A slot's name has only letters, digits and _, and is also the publication's.
type Conn struct {
	// Ledger is filled by Receive.
	Ledger *Ledger
	pg     *pgconn.PgConn
	socket *socket
}

// Connect opens a replication connection.
func Connect(ctx context.Context, address source.Address) (*Conn, error) {
	config := &address.Config().Config
	config.RuntimeParams["replication"] = "database"
	config.BuildFrontend = source.BufferedFrontend
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return newSocket(conn), nil
	}
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	pageSize, err := walPageSize(ctx, pg)
	if err != nil {
		return nil, errors.Join(err, pg.Close(ctx))
	}
	return &Conn{Ledger: NewLedger(pageSize), pg: pg, socket: source.Beneath[*socket](pg.Conn())}, nil
}

func walPageSize(ctx context.Context, pg *pgconn.PgConn) (int, error) {
	results, err := pg.Exec(ctx, "show wal_block_size").ReadAll()
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(results[0].Rows[0][0]))
}

// Close ends the connection, and with it the claim. Receive and Confirm must have returned.
func (c *Conn) Close(ctx context.Context) error { return c.pg.Close(ctx) }

// Claim reports whether no other capture has the slot. If so, none will until the connection ends: unlike the slot's
// own lock, the claim also covers the time before the slot exists.
func (c *Conn) Claim(ctx context.Context, slot string) (bool, error) {
	results, err := c.pg.Exec(ctx, fmt.Sprintf("select pg_try_advisory_lock(hashtextextended('daybreak %s', 0))", slot)).ReadAll()
	if err != nil {
		return false, err
	}
	return string(results[0].Rows[0][0]) == "t", nil
}

// Identify returns the cluster's identity, its timeline and the end of its WAL.
func (c *Conn) Identify(ctx context.Context) (pglogrepl.IdentifySystemResult, error) {
	return pglogrepl.IdentifySystem(ctx, c.pg)
}

// PID is the server process's.
func (c *Conn) PID() uint32 { return c.pg.PID() }

// DropSlot removes the slot.
func (c *Conn) DropSlot(ctx context.Context, slot string) error {
	return pglogrepl.DropReplicationSlot(ctx, c.pg, source.Quote(slot), pglogrepl.DropReplicationSlotOptions{Wait: true})
}

// CreateSlot makes the slot, which waits for every transaction that has written, and returns where it starts.
// Standbys that synchronize slots keep a copy of one that is made for failover.
func (c *Conn) CreateSlot(ctx context.Context, slot string, failover bool) (frame.LSN, error) {
	options := "NOEXPORT_SNAPSHOT"
	if failover {
		options = "(SNAPSHOT 'nothing', FAILOVER true)"
	}
	made, err := pglogrepl.ParseCreateReplicationSlot(c.pg.Exec(ctx, "CREATE_REPLICATION_SLOT "+source.Quote(slot)+" LOGICAL pgoutput "+options))
	if err != nil {
		return 0, err
	}
	start, err := pglogrepl.ParseLSN(made.ConsistentPoint)
	return frame.LSN(start), err
}

// Start asks for the transactions that commit at or after the slot's position.
func (c *Conn) Start(ctx context.Context, slot string, binary bool) error {
	return pglogrepl.StartReplication(ctx, c.pg, source.Quote(slot), 0, pglogrepl.StartReplicationOptions{
		Mode: pglogrepl.LogicalReplication,
		PluginArgs: []string{"proto_version '1'", "messages 'true'",
			fmt.Sprintf("publication_names '%s'", slot), fmt.Sprintf("binary '%t'", binary)},
	})
}

// Confirm lets the source forget the WAL before lsn, or nothing if that is 0. It may be called during Receive.
// It asks for a reply, so that a sound stream is never silent.
func (c *Conn) Confirm(ctx context.Context, lsn frame.LSN) error {
	return pglogrepl.SendStandbyStatusUpdate(ctx, c.pg, pglogrepl.StandbyStatusUpdate{WALWritePosition: pglogrepl.LSN(lsn), ReplyRequested: true})
}

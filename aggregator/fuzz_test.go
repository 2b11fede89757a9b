package aggregator_test

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"daybreak/internal/sql"
)

func encode(f *testing.F, messages ...pgproto3.FrontendMessage) (bytes []byte) {
	for _, message := range messages {
		var err error
		bytes, err = message.Encode(bytes)
		must(f, err)
	}
	return bytes
}

// FuzzWire sends any bytes, at once or after a start-up. The replies must be well formed and tell of no internal
// error, and the session must end when the client does.
func FuzzWire(f *testing.F) {
	a, _ := serveOrphan(f, 0)
	_, err := sql.Parse("select") // Loading the parser can take longer than the fuzzer allows one input.
	must(f, err)
	startup := encode(f, &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30,
		Parameters: map[string]string{"user": "me", "options": "-c statement_timeout=2s -c default_transaction_read_only=on"}})
	f.Add(false, startup)
	f.Add(false, encode(f, &pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte("1234")}))
	for _, text := range []string{
		"begin; declare c cursor for select relname from pg_class; savepoint s; fetch 2 c; rollback to s; move c; close c; end",
		"copy (select 1, 'a,b', null) to stdout (format csv, header, force_quote *)", "set time zone 3; show all; reset all; discard all",
		"prepare p (int) as select $1::regtype, format_type($1, 7); execute p (1700); deallocate p",
	} {
		f.Add(true, encode(f, &pgproto3.Query{String: text}, &pgproto3.Terminate{}))
	}
	for oid, value := range map[uint32]string{
		23: "\x00\x00\x00\x07", 18: "x", 1184: "\x00\x00\x00\x00\x00\x00\x00\x07", 1700: "\x00\x01\x00\x00\x00\x00\x00\x01\x00\x07", 3802: "\x01[1]",
		1009: "\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x19\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01a", 869: "\x02\x20\x00\x04\x7f\x00\x00\x01",
	} {
		f.Add(true, encode(f, &pgproto3.Parse{Name: "s", Query: "select $1 from generate_series(1, 3)", ParameterOIDs: []uint32{oid}},
			&pgproto3.Bind{PreparedStatement: "s", DestinationPortal: "p", Parameters: [][]byte{[]byte(value)}, ParameterFormatCodes: []int16{1},
				ResultFormatCodes: []int16{int16(oid % 2)}},
			&pgproto3.Describe{ObjectType: 'P', Name: "p"}, &pgproto3.Execute{Portal: "p", MaxRows: 2}, &pgproto3.Flush{},
			&pgproto3.Parse{Query: "fetch p"}, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Close{ObjectType: 'P', Name: "p"},
			&pgproto3.Execute{}, &pgproto3.Sync{}, &pgproto3.CopyData{Data: []byte("x")}, &pgproto3.CopyDone{}))
	}
	f.Fuzz(func(t *testing.T, started bool, input []byte) {
		conn, err := net.Dial("tcp", a.Addr())
		must(t, err)
		defer conn.Close()
		must(t, errors.Join(conn.SetDeadline(time.Now().Add(time.Minute)), conn.(*net.TCPConn).SetLinger(0)))
		if started {
			input = append(startup[:len(startup):len(startup)], input...)
		}
		_, _ = conn.Write(input) // The server may have hung up already.
		_ = conn.(*net.TCPConn).CloseWrite()
		for frontend := pgproto3.NewFrontend(io.LimitReader(conn, 1<<20), nil); ; {
			reply, err := frontend.Receive()
			_, isNetwork := errors.AsType[*net.OpError](err)
			switch fault, _ := reply.(*pgproto3.ErrorResponse); {
			case fault != nil && fault.Code == "XX000":
				t.Fatal(fault.Message)
			case err == nil:
			// Before the start-up, the answer to a request for encryption is a bare letter.
			case errors.Is(err, os.ErrDeadlineExceeded), started && !isNetwork && !errors.Is(err, io.ErrUnexpectedEOF):
				t.Fatal(err)
			default:
				return
			}
		}
	})
}

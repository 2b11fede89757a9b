package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"daybreak/aggregator/internal/feed"
	"daybreak/internal/access"
	"daybreak/internal/codec"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// events is a response of server-sent events.
type events struct {
	w http.ResponseWriter
	// out is what has yet to be written, and isSent says that the status has gone out.
	out    []byte
	isSent bool
}

func (a *api) changes(w http.ResponseWriter, r *http.Request) {
	e := &events{w: w}
	// A browser that reconnects repeats its first URL, and adds the header. After a refusal it would never try again.
	asked := r.URL.Query().Get("after")
	cause := a.subscribe(r, e, cmp.Or(r.Header.Get("Last-Event-ID"), asked))
	if errors.Is(cause, feed.ErrNotRetained) && asked == "" {
		e.out = []byte("id:\n") // This has the client forget its LSN, along with its rows.
		cause = a.subscribe(r, e, "")
	}
	err := sqlstate.From(cause).In("")
	switch {
	case e.isSent:
		e.out = appendEvent(e.out, "failure", outcome{Error: err})
		_ = e.flush() // The client may have left.
	case errors.Is(cause, feed.ErrNotRetained):
		access.Refuse(w, http.StatusGone, err)
	case err.Code == sqlstate.UndefinedTable:
		access.Refuse(w, http.StatusNotFound, err)
	default:
		access.Refuse(w, statusOf(err.Code), err)
	}
}

func (a *api) subscribe(r *http.Request, e *events, after string) error {
	settings := map[string]string{}
	for name, values := range r.URL.Query() {
		settings[name] = values[0]
	}
	delete(settings, "after")
	s, err := a.open(r, settings, func(n notice) { e.out = appendEvent(e.out, "notice", n) })
	if err != nil {
		return err
	}
	defer s.Close()
	ctx, done := s.Limit(r.Context())
	defer done()
	result, err := s.Subscribe(ctx, r.PathValue("view"), after)
	if err != nil {
		return err
	}
	columns := result.Columns[feed.ViewColumns:]
	e.out = fmt.Appendf(appendColumns(append(e.out, "event: start\ndata: {"...), columns), ",\"resumed\":%t}\n\n", after != "")
	values := valueEncoders(columns, s.Zone())
	return result.Subscription(ctx, feed.Output{Write: e.write, Flush: e.flush, Encoding: feed.Encoding{
		Key:    "events " + s.Zone().String(),
		Append: func(dst []byte, b *vec.Batch) []byte { return appendChanges(dst, values, b) },
	}})
}

func appendEvent(dst []byte, name string, data any) []byte {
	return append(appendJSON(append(dst, "event: "+name+"\ndata: "...), data), "\n\n"...)
}

// appendChanges gives only the end of an update an ID, so that a client resumes between transactions.
func appendChanges(dst []byte, values []codec.Encoder, b *vec.Batch) []byte {
	lsn, weights := frame.LSN(b.Cols[feed.LSNColumn].Value(0).LSN()), b.Cols[feed.WeightColumn].Ints
	if weights[0] == 0 {
		return fmt.Appendf(dst, "event: commit\nid: %s\ndata: {\"lsn\":\"%[1]s\"}\n\n", lsn)
	}
	dst = fmt.Appendf(dst, "event: changes\ndata: {\"lsn\":\"%s\",\"changes\":[", lsn)
	for row, weight := range weights {
		dst = strconv.AppendInt(append(dst, `{"weight":`...), weight, 10)
		dst = append(appendRow(append(dst, `,"row":`...), values, b.Cols[feed.ViewColumns:], row), "},"...)
	}
	return append(dst[:len(dst)-1], "]}\n\n"...)
}

func (e *events) write(b []byte) error {
	if len(e.out)+len(b) < partBytes {
		e.out = append(e.out, b...)
		return nil
	}
	if err := e.flush(); err != nil {
		return err
	}
	return write(e.w, b, subscriberPatience)
}

func (e *events) flush() error {
	if header := e.w.Header(); !e.isSent {
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Accel-Buffering", "no") // Or nginx holds events back.
	}
	out := e.out
	e.out, e.isSent = out[:0], true
	return write(e.w, out, subscriberPatience)
}

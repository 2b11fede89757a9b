// Package httpapi is the aggregator's HTTP interface.
package httpapi

import (
	_ "embed"
	"net/http"
	"strings"

	"daybreak/aggregator/internal/session"
	"daybreak/internal/access"
	"daybreak/internal/sqlstate"
)

// maxQueries is how many requests may be running queries at once.
const maxQueries = 1000

//go:embed openapi.json
var description []byte

type api struct {
	sessions *session.Service
	// running has an element for each query.
	running chan struct{}
}

// Mount adds the paths under /api.
func Mount(mux *http.ServeMux, sessions *session.Service) {
	a := &api{sessions: sessions, running: make(chan struct{}, maxQueries)}
	mux.HandleFunc("POST /api/query", a.query)
	mux.HandleFunc("GET /api/changes/{view}", a.changes)
	mux.HandleFunc("POST /api/modules", a.upload)
	mux.HandleFunc("GET /api/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(description) // It fails only if the client has left.
	})
}

// notice is a warning or a notice, as a response has it.
type notice struct {
	Severity session.Severity `json:"severity"`
	*sqlstate.Error
}

func (a *api) open(r *http.Request, settings map[string]string, notify func(notice)) (*session.Session, error) {
	return a.sessions.Open(session.Client{User: access.UserOf(r.Context()), Database: "daybreak", Settings: settings,
		Notify: func(severity session.Severity, n *sqlstate.Error) { notify(notice{severity, n}) }})
}

// statusOf tells the faults of a request from those that may pass, and from daybreak's own.
func statusOf(code sqlstate.Code) int {
	switch {
	case code == sqlstate.InsufficientPrivilege:
		return http.StatusForbidden
	case session.IsUnavailable(code), strings.HasPrefix(string(code), "53"):
		return http.StatusServiceUnavailable
	case code == sqlstate.InternalError, code == sqlstate.StatementCompletionUnknown:
		return http.StatusInternalServerError
	default:
		return http.StatusBadRequest
	}
}

package httpapi

import (
	"net/http"
	"testing"

	"daybreak/internal/sqlstate"
)

func TestWhatMayPassIsNotBlamedOnTheRequest(t *testing.T) {
	for code, want := range map[sqlstate.Code]int{
		sqlstate.ConnectionFailure: http.StatusServiceUnavailable,
		sqlstate.SystemError:       http.StatusServiceUnavailable,
		sqlstate.OutOfMemory:       http.StatusServiceUnavailable,
		sqlstate.ProtocolViolation: http.StatusBadRequest,
		sqlstate.UndefinedFile:     http.StatusBadRequest,
	} {
		if got := statusOf(code); got != want {
			t.Errorf("%s gives %d", code, got)
		}
	}
}

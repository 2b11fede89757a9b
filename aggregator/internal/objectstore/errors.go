package objectstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"gocloud.dev/gcerrors"
)

// refusal is an error of a bucket. It keeps nothing of the SDK's but a text without secrets, and a kind.
type refusal struct {
	text string
	kind error
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// explain is given the caller's context, so that its end is not taken for the store's silence.
func (b bucket) explain(ctx context.Context, action, name string, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	r := refusal{text: withoutSecrets(err)}
	switch {
	case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		r = refusal{ErrAway.Error(), ErrAway}
	case isPassing(err):
		r.kind = ErrAway
	case gcerrors.Code(err) == gcerrors.NotFound && name != "": // A listing fails so if there is no bucket.
		r = refusal{"there is no such object", fs.ErrNotExist}
	}
	return fmt.Errorf("%s %s/%s%s: %w", action, b.root, b.prefix, name, r)
}

// isPassing tells an outage from a refusal. Google's SDK tries again until its time is up.
func isPassing(err error) bool {
	var status int
	var fromS3 interface{ HTTPStatusCode() int }
	if fromAzure, ok := errors.AsType[*azcore.ResponseError](err); ok {
		status = fromAzure.StatusCode
	} else if errors.As(err, &fromS3) {
		status = fromS3.HTTPStatusCode()
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || errors.Is(err, io.ErrUnexpectedEOF) ||
		status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

var (
	// The SDKs quote URLs, where Azure has its signature and a user may have put anything.
	loginInURL = regexp.MustCompile(`(://)[^\s"?]*@`)
	queryInURL = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
)

// withoutSecrets also leaves out the body of an answer, which may repeat the request's signature, and makes one line.
func withoutSecrets(err error) string {
	text, _, _ := strings.Cut(err.Error(), "<?xml")
	text = loginInURL.ReplaceAllString(queryInURL.ReplaceAllString(text, "$1"), "$1")
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "-----", "")), " ")
}

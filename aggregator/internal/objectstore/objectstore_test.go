package objectstore

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, place string) bucket {
	s, err := Bucket(t.Context(), place)
	must(t, err)
	return s.(bucket)
}

// behind returns a store on SeaweedFS whose requests go to a handler, which may pass them on.
func behind(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, real http.Handler)) bucket {
	s3 := testenv.S3(t)
	real := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s3.Addr})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, real) }))
	t.Cleanup(front.Close)
	return open(t, strings.Replace(s3.URL(), "http://"+s3.Addr, front.URL, 1))
}

func TestContract(t *testing.T) {
	for kind, s := range map[string]Store{"directory": Directory(t.TempDir() + "/new"), "s3": open(t, testenv.S3(t).URL())} {
		t.Run(kind, func(t *testing.T) { keepsContract(t, s) })
	}
}

func keepsContract(t *testing.T, s Store) {
	ctx := t.Context()
	lists := func(s Store, prefix string, want ...string) {
		t.Helper()
		entries, err := s.List(ctx, prefix)
		must(t, err)
		var got []string
		for _, e := range entries {
			if e.IsFolder {
				e.Name += "/"
			} else if time.Since(e.Written).Abs() > 24*time.Hour {
				t.Errorf("%s was written at %v", e.Name, e.Written)
			}
			got = append(got, e.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q lists %q, want %q", prefix, got, want)
		}
	}
	lists(s, "")
	if _, err := s.Get(ctx, "a"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing object gave %v", err)
	}
	for _, object := range [][]byte{bytes.Repeat([]byte("long"), 1<<18), {}, []byte("short")} {
		must(t, s.Put(ctx, "a", object))
		if got, err := s.Get(ctx, "a"); err != nil || !bytes.Equal(got, object) {
			t.Errorf("got %d bytes of %d, and %v", len(got), len(object), err)
		}
	}
	under := s.Under("p-1").Under("q")
	must(t, errors.Join(s.Put(ctx, "b-1", []byte("x")), under.Put(ctx, "a", []byte("y")), under.Sync(), s.Under("p-10").Put(ctx, "z", []byte("z"))))
	lists(s, "", "a", "b-1", "p-1/", "p-10/")
	lists(s, "b-", "b-1")
	lists(s.Under("p-1"), "", "q/")
	must(t, errors.Join(s.Remove(ctx, "a"), s.Remove(ctx, "a")))
	lists(s, "a")
	lists(under, "", "a")
}

func TestListingSpansPages(t *testing.T) {
	s := open(t, testenv.S3(t).URL())
	var group errgroup.Group
	group.SetLimit(8)
	for i := range pageSize + 1 {
		group.Go(func() error { return s.Put(t.Context(), fmt.Sprint(i), nil) })
	}
	must(t, group.Wait())
	if entries, err := s.List(t.Context(), ""); err != nil || len(entries) != pageSize+1 {
		t.Errorf("got %d entries, and %v", len(entries), err)
	}
}

func TestLargeObjectIsOneRequest(t *testing.T) {
	var requests atomic.Int64
	s := behind(t, func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		requests.Add(1)
		real.ServeHTTP(w, r)
	})
	if must(t, s.Put(t.Context(), "a", make([]byte, 20<<20))); requests.Load() != 1 {
		t.Errorf("it took %d requests", requests.Load())
	}
}

func TestAnswerThatBreaksOffIsAskedForAgain(t *testing.T) {
	var gets atomic.Int64
	s := behind(t, func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		if r.Method != http.MethodGet || gets.Add(1) > 1 {
			real.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Length", "5")
		fmt.Fprint(w, "wh")
	})
	must(t, s.Put(t.Context(), "a", []byte("whole")))
	if got, err := s.Get(t.Context(), "a"); string(got) != "whole" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSilenceIsAnOutage(t *testing.T) {
	s := behind(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/begun") {
			w.Header().Set("Content-Length", "5")
			w.(http.Flusher).Flush()
		}
		_, _ = io.Copy(io.Discard, r.Body) // Until then the server does not notice that the client has left.
		<-r.Context().Done()
	})
	s.silence = 50 * time.Millisecond
	_, get := s.Get(t.Context(), "a")
	_, begun := s.Get(t.Context(), "begun")
	_, list := s.List(t.Context(), "")
	for i, err := range []error{get, begun, list, s.Put(t.Context(), "a", []byte("x")), s.Remove(t.Context(), "a")} {
		if !errors.Is(err, ErrAway) {
			t.Errorf("request %d gave %v", i, err)
		}
	}
}

func TestRefusalsAreNoOutageAndQuoteNoSecret(t *testing.T) {
	s3 := testenv.S3(t)
	place := s3.URL()
	const secret = "hunter2"
	refuses := func(place, want string) {
		t.Helper()
		s, err := Bucket(t.Context(), place)
		if err == nil {
			_, err = s.List(t.Context(), "")
		}
		if err == nil || errors.Is(err, ErrAway) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: got %v, want %q", place, err, want)
		}
	}
	refuses(strings.Replace(place, "//", "//me:"+secret+"/x@", 1), "cannot hold credentials")
	refuses(strings.Replace(place, "//", "/", 1), "give a directory, s3://")
	refuses(strings.Replace(place, "s3:", "s4:", 1), "give a directory, s3://")
	refuses(strings.Replace(place, testenv.S3Bucket, s3.Addr, 1), "?endpoint=")
	refuses(place+"&secret_key="+secret, `unknown query parameter "secret_key"`)
	refuses(strings.Replace(place, testenv.S3Bucket, "missing", 1), "NoSuchBucket")
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	refuses(place, "SignatureDoesNotMatch")

	quoted := errors.New(`Get "https://me:` + secret + `@host/c?comp=list&sig=` + secret + `": refused` + "\n-----\n<?xml version=1?>" + secret)
	if got := withoutSecrets(quoted); got != `Get "https://host/c": refused` {
		t.Errorf("got %s", got)
	}
}

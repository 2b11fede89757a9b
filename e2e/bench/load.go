package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob"
	"golang.org/x/sync/errgroup"

	"daybreak/e2e/rig"
	"daybreak/e2e/tpch"
	"daybreak/internal/testenv"
)

var (
	loadedIn    = regexp.MustCompile(`loaded a checkpoint.* took=(\S+)\n`)
	chunkObject = regexp.MustCompile(`chunk-[\w-]+`)
)

// loads measures how fast a new machine gets TPC-H's tables from S3.
func loads(ctx context.Context, b *bench) error {
	db, err := b.sharedTPCH(ctx)
	if err != nil {
		return err
	}
	counts := "select (select count(*) from " + strings.Join(tpch.Tables, "), (select count(*) from ") + ")"
	expected, err := expect(ctx, db, counts, tpch.Query(6))
	if err != nil {
		return err
	}
	s3, err := testenv.StartSeaweed(ctx)
	if err != nil {
		return err
	}
	b.atEnd(s3.Stop)
	p, place := b.newPipeline(db, "local"), s3.URL()
	p.Flags = append(p.Flags, "--checkpoints", place)
	session, err := b.start(ctx, p, rig.Latest, rig.Run)
	if err == nil {
		err = check(ctx, session, expected...)
	}
	if err = errors.Join(err, p.Stop()); err != nil {
		return err
	}
	links, err := newestCheckpoint(ctx, place)
	if err != nil {
		return err
	}

	newMachine := func(flags ...string) (*rig.Process, *pgconn.PgConn, error) {
		data, err := b.newDirectory()
		if err != nil {
			return nil, nil, err
		}
		process, addr, err := rig.Serve(ctx, b.binary, "aggregate", data, append(flags, "--checkpoints", place)...)
		if err != nil {
			return nil, nil, err
		}
		b.atEnd(process.Kill)
		session, err := b.open(ctx, rig.URL(addr, rig.Latest))
		return process, session.conn, err
	}
	atStart := func(peer float64) error {
		began := time.Now()
		process, session, err := newMachine("--log", p.LogFlag())
		if err == nil {
			err = check(ctx, session, expected...)
		}
		if err != nil {
			return err
		}
		b.report.add(figure{"New machine on S3, until the first right answers", "s", "downloading", 0}, time.Since(began).Seconds(), peer)
		match := loadedIn.FindStringSubmatch(process.Output())
		if match == nil {
			return fmt.Errorf("no checkpoint was loaded:\n%s", process.Output())
		}
		took, err := time.ParseDuration(match[1])
		b.report.add(figure{"Loading from S3, at the start", "s", "downloading", 0.5}, took.Seconds(), peer)
		return err
	}
	onFirstUse := func(peer float64) error {
		_, session, err := newMachine("--preload", "none")
		if err == nil {
			_, err = rig.Rows(ctx, session, "select daybreak_lsn()")
		}
		if err != nil {
			return err
		}
		began := time.Now()
		if err := check(ctx, session, expected[0]); err != nil {
			return err
		}
		b.report.add(figure{"Loading from S3, on first use", "s", "downloading", 0.5}, time.Since(began).Seconds(), peer)
		return check(ctx, session, expected[1])
	}
	for range b.Repeats {
		peer := math.Inf(1)
		for _, connections := range []int{4, 8, 32} {
			took, size, err := download(ctx, links, connections)
			if err != nil {
				return err
			}
			peer = min(peer, took.Seconds())
			b.report.note("The checkpoint on S3 has %d objects and %d MB.", len(links), size/1e6)
		}
		for _, measure := range []func(float64) error{atStart, onFirstUse} {
			if err := b.scope(func() error { return measure(peer) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// newestCheckpoint returns a signed link to each of its objects.
func newestCheckpoint(ctx context.Context, place string) (links []string, err error) {
	u, err := url.Parse(place)
	if err != nil {
		return nil, err
	}
	bucket, err := blob.OpenBucket(ctx, place+"&response_checksum_validation=when_required&prefix="+u.Path[1:]+"/")
	if err != nil {
		return nil, err
	}
	defer bucket.Close()
	manifests, _, err := bucket.ListPage(ctx, blob.FirstPageToken, 1000, &blob.ListOptions{Prefix: "manifest-"})
	if len(manifests) == 0 {
		return nil, errors.Join(errors.New("no checkpoint was written"), err)
	}
	newest := manifests[len(manifests)-1].Key
	text, err := bucket.ReadAll(ctx, newest)
	if err != nil {
		return nil, err
	}
	for _, name := range append(chunkObject.FindAllString(string(text), -1), newest) {
		link, err := bucket.SignedURL(ctx, name, nil)
		if err != nil {
			return nil, err
		}
		links = append(links, link)
	}
	return links, nil
}

// download throws away what it gets.
func download(ctx context.Context, links []string, connections int) (time.Duration, int64, error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	defer client.CloseIdleConnections()
	buffers := make(chan []byte, connections)
	for range connections {
		buffers <- make([]byte, 256<<10)
	}
	var size atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for _, link := range links {
		buffer := <-buffers
		group.Go(func() error {
			defer func() { buffers <- buffer }()
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
			if err != nil {
				return err
			}
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				return errors.New("a download got " + response.Status)
			}
			// By itself, Discard would read 8 kB at a time.
			n, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, response.Body, buffer)
			size.Add(n)
			return err
		})
	}
	err := group.Wait()
	return time.Since(began), size.Load(), err
}

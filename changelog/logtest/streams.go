package logtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/changelog"
	"daybreak/internal/frame"
)

func recordsComeBackInOrder(s *scene) {
	log := s.open()
	stream := log.Partitions()[0]
	var want []string
	for i := range 300 {
		want = append(want, strings.Repeat(fmt.Sprint(i), i*i%997))
	}
	want[100], want[101] = strings.Repeat("x", changelog.MaxRecord), strings.Repeat("y", changelog.MaxRecord)
	for three := range slices.Chunk(want, 3) {
		records := [][]byte{[]byte(three[0]), []byte(three[1]), []byte(three[2])}
		s.must(stream.Append(s.ctx, records...))
		clear(records[0]) // Append keeps none of it.
	}
	s.fails(stream.Append(s.ctx, []byte("refused too"), make([]byte, changelog.MaxRecord+1)), changelog.ErrTooLarge)
	s.must(log.Close())
	s.fails(stream.Append(s.ctx, []byte("late")), changelog.ErrClosed)

	stream = s.open().Partitions()[0]
	if first, end, err := stream.Bounds(s.ctx); err != nil || first != 0 || end != 300 {
		s.Fatalf("got bounds %d, %d, %v", first, end, err)
	}
	for _, from := range []int{0, 1, 101, 102, 217, 299} {
		s.equal(s.read(stream, int64(from), len(want)-from), want[from:]...)
	}
	s.fails(stream.Read(s.ctx, 301, nil), changelog.ErrGone)
}

func streamsAreSeparate(s *scene) {
	streams := func(log changelog.Log) []changelog.Stream {
		return append([]changelog.Stream{log.Requests(), log.Definitions()}, log.Partitions()...)
	}
	for i, stream := range streams(s.open()) {
		s.must(stream.Append(s.ctx, fmt.Append(nil, i)))
		s.must(stream.Sync(s.ctx))
	}
	var got []string
	for _, stream := range streams(s.open()) {
		got = append(got, s.read(stream, 0, 1)...)
	}
	s.equal(got, "0", "1", "2", "3")
}

func appendersShareAStream(s *scene) {
	const appenders, each = 4, 200
	logs := []changelog.Log{s.open(), s.open()}
	var group errgroup.Group
	for a := range appenders {
		group.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = logs[a%2].Definitions().Append(s.ctx, fmt.Appendf(nil, "%d %d %200s", a, i, ""))
			}
			return err
		})
	}
	var next [appenders]int
	for _, record := range s.read(s.open().Definitions(), 0, appenders*each) {
		var a, i int
		if _, err := fmt.Sscan(record, &a, &i); err != nil || i != next[a] {
			s.Fatalf("got %q after %v", record, next)
		}
		next[a]++
	}
	s.must(group.Wait())
}

func readEnds(s *scene) {
	log := s.open()
	stream := log.Definitions()
	s.must(stream.Append(s.ctx, []byte("only")))
	// Whether or not the reader has begun to wait by then, it must end.
	readUntil := func(ctx context.Context, end func()) error {
		return stream.Read(ctx, 0, func(int64, []byte) error {
			time.AfterFunc(20*time.Millisecond, end)
			return nil
		})
	}
	s.fails(readUntil(context.WithCancel(s.ctx)), context.Canceled)
	closed := make(chan error, 1)
	s.fails(readUntil(s.ctx, func() { closed <- log.Close() }), changelog.ErrClosed)
	s.must(<-closed)
}

func requestsArrive(s *scene) {
	asker, listener := s.open(), s.open()
	ask := func(number uint64) {
		s.must(changelog.Ask(s.ctx, asker, changelog.Request{Barrier: &frame.Barrier{Reader: 1<<64 - 1, Number: number}}))
	}
	ask(1)
	s.must(asker.Requests().Sync(s.ctx))

	ctx, cancel := context.WithCancel(s.ctx)
	var heard []frame.Barrier
	var group errgroup.Group
	group.Go(func() error {
		return changelog.Listen(ctx, listener, func(r changelog.Request) {
			heard = append(heard, *r.Barrier)
			cancel()
		})
	})
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		s.must(asker.Requests().Append(s.ctx, []byte("noise"), []byte(`{"Version": 2, "Barrier": {}}`)))
		ask(2)
	}
	s.fails(group.Wait(), context.Canceled)
	if want := (frame.Barrier{Reader: 1<<64 - 1, Number: 2}); heard[0] != want {
		s.Fatalf("heard %v, want %v", heard, want)
	}
}

package checkpoint

import (
	"math"
	"strings"
	"testing"
	"time"

	"daybreak/changelog"
	"daybreak/changelog/logtest"
)

// rivals returns two logs that were given one place. The first has a checkpoint there.
func rivals(t *testing.T, secondDatabase uint32) (first, second *scene) {
	first, second = newScene(t), newScene(t)
	first.archive.linger = sharedLinger
	for s, database := range map[*scene]uint32{first: 1, second: secondDatabase} {
		_, err := changelog.ClaimOrigin(t.Context(), s.log, changelog.Origin{Database: database, Name: "shop"})
		must(t, err)
		s.dir, s.archive, s.shelf, s.step = first.dir, first.archive, first.archive.Shelf(), time.Minute
		s.change(100*int(database), 0)
	}
	must(t, first.save(first.table.Snapshot()))
	return first, second
}

func (s *scene) isRefused(want string) {
	s.Helper()
	if err := s.save(s.table.Snapshot()); err == nil || !strings.Contains(err.Error(), want) {
		s.Fatalf("got %v, want %q", err, want)
	}
}

func TestAnotherDatabaseGetsNoCheckpointInAndNoneOut(t *testing.T) {
	first, second := rivals(t, 2)
	second.step = 24 * time.Hour
	must(t, first.save(first.table.Snapshot()))
	for range 10 {
		second.isRefused("another database, named shop")
	}
	first.elapse(2*sharedLinger, "")
	must(t, second.archive.put(t.Context(), chunkPrefix+newSaveID(1)+"-0", nil)) // This moves the store's clock.
	if second.tend(logtest.Trimmed{Log: second.log, First: 10}); len(first.files(manifestPrefix)) != 2 {
		t.Errorf("these are left: %q", first.files(manifestPrefix))
	}
	first.restores(2, first.table.Snapshot())
}

func TestAnotherLogHasThePlaceOnlyWhileTheFirstIsSilent(t *testing.T) {
	first, second := rivals(t, 1)
	for range 3 {
		second.isRefused("another log of database shop")
	}
	must(t, second.save(second.table.Snapshot()))

	// The first returns, and its log now begins after the offset of the second's checkpoint.
	for range 10 {
		first.mark()
	}
	at := first.mark()
	must(t, first.saveAt(first.shelf, at, first.table.Snapshot()))
	second.isRefused("another log of database shop")
	second.step = time.Hour
	must(t, second.save(second.table.Snapshot()))
	trimmed := logtest.Trimmed{Log: first.log, First: at.Offset()}
	if loaded := first.reopen(trimmed, math.MaxInt64); loaded == nil || loaded.Position.Offset() != at.Offset() {
		t.Fatalf("behind the other's newer checkpoint it found %+v", loaded)
	}
	first.tend(trimmed)
	second.restores(second.lsn, second.table.Snapshot())
}

func TestAPlaceHasOneOwnerInAllLayouts(t *testing.T) {
	const top = -1
	for _, partitions := range [][2]int{{top, 0}, {top, 3}, {0, top}, {0, 3}} {
		first, second := rivals(t, 2)
		first.archive = first.archive.under("place")
		shelf := func(partition int) *Shelf {
			if partition == top {
				return first.archive.Shelf()
			}
			return first.archive.Partition(partition).Shelf()
		}
		first.shelf, second.shelf = shelf(partitions[0]), shelf(partitions[1])
		must(t, first.save(first.table.Snapshot()))
		second.isRefused("another database, named shop")
		must(t, first.saveAt(shelf(partitions[1]), first.mark(), first.table.Snapshot()))
	}
}

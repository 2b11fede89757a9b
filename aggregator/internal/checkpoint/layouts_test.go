package checkpoint

import (
	"testing"

	"daybreak/changelog/logtest"
)

func TestRetentionReachesWhatAnotherLayoutLeft(t *testing.T) {
	for _, layouts := range [][2]string{{"", "partition-0/"}, {"partition-0/", ""}, {"partition-12/", "partition-0/"}} {
		s := newScene(t)
		archives := map[string]Archive{"": s.archive, "partition-0/": s.archive.Partition(0), "partition-12/": s.archive.Partition(12)}
		old, log := layouts[0], &logtest.Trimmed{Log: s.log}
		s.change(100, 0)
		must(t, s.saveAt(archives[old].Shelf(), s.mark(), s.table.Snapshot()))
		at := s.mark()
		s.shelf = archives[layouts[1]].Shelf()
		must(t, s.saveAt(s.shelf, at, s.table.Snapshot()))
		has := func(want int, when string) {
			t.Helper()
			if s.tend(log); len(s.files(old+manifestPrefix))+len(s.files(old+chunkPrefix)) != want {
				t.Errorf("%q: %s there are %q", layouts, when, s.files(old))
			}
		}
		log.First = at.Offset()
		has(2, "while it may have a writer")
		s.elapse(2*longestSilence, old+manifestPrefix)
		log.First = 0
		has(2, "while the log has its position")
		s.elapse(0, "")
		log.First = at.Offset()
		has(0, "in the end")
	}
}

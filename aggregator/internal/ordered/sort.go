package ordered

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
	"sync"

	"daybreak/internal/vec"
)

// Sort lists a batch's rows in order, reusing a buffer. Rows that tie keep their order.
func Sort(rows []int32, keys []Key, b *vec.Batch) []int32 {
	return appendRows(rows[:0], begin(keys, b, 0).entries)
}

// Sorting is Sort, done only as far as is asked for, and by whoever asks. It is safe for concurrent use.
type Sorting struct {
	batch   *vec.Batch
	entries []entry
	// pending are the parts that have the right rows, but not yet in order.
	pending []*pending
}

type pending struct {
	part
	once sync.Once
}

// NewSorting spreads the rows over parts that are small enough to share out.
func NewSorting(keys []Key, b *vec.Batch) *Sorting {
	if b.Len < 4*vec.BatchSize {
		return begin(keys, b, 0)
	}
	return begin(keys, b, b.Len/8)
}

func begin(keys []Key, b *vec.Batch, postponed int) *Sorting {
	s := &Sorting{batch: b, entries: make([]entry, b.Len)}
	for row := range s.entries {
		s.entries[row].row = int32(row)
	}
	(&sorter{Sorting: s, postponed: postponed}).byKey(part{end: b.Len, keys: keys})
	return s
}

// Len returns the number of rows.
func (s *Sorting) Len() int { return len(s.entries) }

// At returns the row of a rank.
func (s *Sorting) At(rank int) int {
	s.Settle(rank, rank+1)
	return int(s.entries[rank].row)
}

// Rows appends the rows with ranks from start up to end.
func (s *Sorting) Rows(rows []int32, start, end int) []int32 {
	s.Settle(start, end)
	return appendRows(rows, s.entries[start:end])
}

// Settle puts the ranks from start up to end in order.
func (s *Sorting) Settle(start, end int) {
	own := sorter{Sorting: s}
	for i := sort.Search(len(s.pending), func(i int) bool { return s.pending[i].end > start }); i < len(s.pending) && s.pending[i].start < end; i++ {
		s.pending[i].once.Do(func() { own.byPrefix(s.pending[i].part) })
	}
}

func appendRows(rows []int32, entries []entry) []int32 {
	rows = slices.Grow(rows, len(entries))
	for _, e := range entries {
		rows = append(rows, e.row)
	}
	return rows
}

// entry carries a prefix of the key being sorted by, which spares most look-ups in the columns.
type entry struct {
	prefix uint64
	row    int32
}

// part is some entries that are yet to be sorted by some keys. Strings are the same in their first skipped bytes.
type part struct {
	start, end int
	keys       []Key
	skipped    int
}

func (p part) between(start, end int) part { return part{start, end, p.keys, p.skipped} }

// sorter goes by the prefixes of one key at a time, and then sorts each run of rows that tie by what comes next.
type sorter struct {
	*Sorting
	// postponed is the most rows of a part that is left pending.
	postponed int
	spare     []entry
}

const (
	// fewEntries are sorted by insertion.
	fewEntries = 32
	// maxSkipped bounds how far into strings their prefixes are taken.
	maxSkipped = 128
)

func (s *sorter) byKey(p part) {
	if len(p.keys) > 0 && p.end-p.start > 1 {
		p.keys[0].setPrefixes(s.entries[p.start:p.end], s.batch.Cols[p.keys[0].Column], p.skipped)
		s.byPrefix(p)
	}
}

// byPrefix is stable. It spreads the entries by the first bits in which they differ, and then sorts each part.
func (s *sorter) byPrefix(p part) {
	entries := s.entries[p.start:p.end]
	if len(entries) <= fewEntries {
		insertInOrder(entries)
		s.breakTies(p)
		return
	} else if len(entries) <= s.postponed {
		s.pending = append(s.pending, &pending{part: p})
		return
	}
	least, greatest, isSorted := bounds(entries)
	if isSorted {
		s.breakTies(p)
		return
	}
	digitBits := min(bits.Len(uint(len(entries)))-2, 11)
	if len(entries) > 1<<16 { // Writing to more places at once would miss the cache each time.
		digitBits = 8
	}
	shift, ends := uint(max(bits.Len64(greatest-least)-digitBits, 0))&63, make([]int32, 1<<digitBits)
	for _, e := range entries {
		ends[(e.prefix-least)>>shift]++
	}
	for digit, total := 0, int32(0); digit < len(ends); digit++ {
		ends[digit], total = total, total+ends[digit]
	}
	if s.spare = vec.Resize(s.spare, len(entries)); len(entries) == len(s.entries) {
		s.spare, s.entries, entries = s.entries, s.spare, s.spare
	} else {
		copy(s.spare, entries)
	}
	for _, e := range s.spare {
		end := &ends[(e.prefix-least)>>shift]
		entries[*end] = e
		*end++
	}
	// Neighbouring small parts are done together.
	done := 0
	for digit, start := 0, 0; digit < len(ends); digit, start = digit+1, int(ends[digit]) {
		if end := int(ends[digit]); end-start > fewEntries {
			insertInOrder(entries[done:start])
			s.breakTies(p.between(p.start+done, p.start+start))
			s.byPrefix(p.between(p.start+start, p.start+end))
			done = end
		}
	}
	insertInOrder(entries[done:])
	s.breakTies(p.between(p.start+done, p.end))
}

func bounds(entries []entry) (least, greatest uint64, isSorted bool) {
	least, greatest = entries[0].prefix, entries[0].prefix
	var descents uint64
	for _, e := range entries {
		_, descends := bits.Sub64(e.prefix, greatest, 0)
		least, greatest, descents = min(least, e.prefix), max(greatest, e.prefix), descents|descends
	}
	return least, greatest, descents == 0
}

func insertInOrder(entries []entry) {
	for i, e := range entries {
		for ; i > 0 && entries[i-1].prefix > e.prefix; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}

// breakTies finishes a part whose prefixes are in order.
func (s *sorter) breakTies(p part) {
	key, v := p.keys[0], s.batch.Cols[p.keys[0].Column]
	if len(p.keys) == 1 && v.Form < vec.Bytes && len(v.Nulls) == 0 {
		return
	}
	for start, end := p.start, p.start+1; start < p.end; start, end = end, end+1 {
		first := s.entries[start]
		for end < p.end && s.entries[end].prefix == first.prefix {
			end++
		}
		differs := func(e entry) bool { return !vec.Equal(v, int(e.row), v, int(first.row)) }
		switch run := s.entries[start:end]; {
		case len(run) == 1:
		case key.isWhole(first.prefix, v) || !slices.ContainsFunc(run[1:], differs):
			s.byKey(part{start: start, end: end, keys: p.keys[1:]})
		case isBytewise(&v.Type) && p.skipped < maxSkipped:
			s.byKey(part{start, end, p.keys, p.skipped + prefixBytes})
		default:
			slices.SortFunc(run, func(x, y entry) int {
				return cmp.Or(Compare(p.keys, s.batch, int(x.row), s.batch, int(y.row)), int(x.row-y.row))
			})
		}
	}
}

package store

import (
	"sync"

	"daybreak/internal/vec"
)

// sampleRows is the most rows of a sample.
const sampleRows = 1024

// sample is shared by the versions of a table until much of it has changed. A column is read when first wanted.
type sample struct {
	mu      sync.Mutex
	from    *Snapshot
	rows    []RowID
	columns map[int]*vec.Vector
	// repeats has, by column, how many values the sample has, and how many of them only once.
	repeats sync.Map
	// changes has, by column, the share of the rows that differ from the next.
	changes sync.Map
}

func (s *Snapshot) startSample() {
	// The sample's copy has no future or past, which would keep all of either alive.
	from := *s
	from.future, from.indexes, from.past, from.sample = nil, nil, past{}, nil
	s.sample = &sample{from: &from}
}

// Sample returns a column of rows spread over a recent version of the table, the same rows for every column.
func (s *Snapshot) Sample(column int) *vec.Vector {
	p := s.sample
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.columns == nil {
		p.columns, p.rows = map[int]*vec.Vector{}, p.from.spread(sampleRows)
	}
	if p.columns[column] == nil {
		p.columns[column] = new(vec.Vector)
		p.from.Fetch(p.columns[column], column, p.rows)
	}
	return p.columns[column]
}

// spread picks at most n rows, at even distances.
func (s *Snapshot) spread(n int) []RowID {
	stride := (s.Rows + n - 1) / n
	var rows []RowID
	scanner, skip := NewScanner(s, nil), 0
	for slot := range s.Slots() {
		for scanner.Open(slot); scanner.Next(); skip -= scanner.Len() {
			for ; skip < scanner.Len(); skip += stride {
				rows = append(rows, rowID(slot, int(scanner.window.list()[skip])))
			}
		}
	}
	return rows
}

// Distinct estimates how many different values a column has, with the estimator of Haas and Stokes.
func (s *Snapshot) Distinct(column int) float64 {
	if len(s.Key) == 1 && s.Key[0] == column {
		return float64(s.Rows)
	}
	v := s.Sample(column)
	counts, ok := s.sample.repeats.Load(column)
	if !ok {
		counts = countRepeats(v)
		s.sample.repeats.Store(column, counts)
	}
	values, once := counts.([2]float64)[0], counts.([2]float64)[1]
	n := float64(v.Len())
	if n == 0 {
		return 0
	}
	return n * values / (n - once + once*n/max(float64(s.Rows), n))
}

func countRepeats(v *vec.Vector) (counts [2]float64) {
	seen := map[uint64]int{}
	for _, hash := range vec.Hash(nil, []*vec.Vector{v}, v.Len()) {
		seen[hash]++
	}
	for _, times := range seen {
		if counts[0]++; times == 1 {
			counts[1]++
		}
	}
	return counts
}

// Runs estimates how many stretches of rows with one value a column has. It has no more values than that, which rows as
// far apart as those of a sample would not show.
func (s *Snapshot) Runs(column int) float64 {
	v, p := s.Sample(column), s.sample
	share, ok := p.changes.Load(column)
	if !ok {
		var next vec.Vector
		changes := v.Len() + 1
		for i, row := range p.rows {
			if p.from.Has(row + 1) {
				if p.from.Fetch(&next, column, []RowID{row + 1}); vec.Equal(v, i, &next, 0) {
					changes--
				}
			}
		}
		share, _ = p.changes.LoadOrStore(column, float64(changes)/float64(v.Len()+1))
	}
	return share.(float64) * float64(s.Rows)
}

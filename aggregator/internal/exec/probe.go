package exec

import (
	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/expr"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Side is the rows that a join looks keys up in: a batch that was hashed for it, or a table with an index.
type Side struct {
	// It has either Rows, or direct, which goes by one of the keys, or intervals.
	Rows      *hashtab.Multimap
	direct    *hashtab.Direct
	directKey int
	intervals *intervals
	// Has, unless nil, says which of Rows count.
	Has func(row int32) bool
	// Fetch sets some columns of b to those of the given rows.
	Fetch func(b *vec.Batch, columns []int, rows []int32)
}

// Probe joins batches to a Side. It serves one goroutine.
type Probe struct {
	Side *Side
	// Keys must equal SideKeys. Hashed are those of Keys by which the side's rows are hashed, in that order.
	Keys, SideKeys, Hashed []int
	// The result has the columns Carried, of the probing batch, and Fetched, of the side.
	Carried, Fetched []int
	// RowColumn and SideRowColumn, if they have a column, number in it the two rows of each match.
	RowColumn, SideRowColumn []int
	// Settled, unless empty, flags the rows whose further matches are of no interest. emit may add to them.
	Settled []bool

	keys   []*vec.Vector
	hashes []uint64
	bounds [2]*expr.Program
	// The candidates so far are pairs of a probing row and a row of the side.
	probing, matched []int32
	present, places  []int32
	equal            []int32
	key              vec.Vector
	sideKeys, out    vec.Batch
}

// settleEvery bounds the matches that are looked at after a row is settled.
const settleEvery = 128

// Run sends the matches of a batch's rows to emit, a batch at a time.
func (p *Probe) Run(b *vec.Batch, emit Sink) error {
	side := p.Side
	if p.probing, p.matched = p.probing[:0], p.matched[:0]; side.direct != nil {
		return p.runDirect(b, emit)
	} else if side.intervals != nil {
		return p.runIntervals(b, emit)
	}
	p.keys = b.Pick(p.keys, p.Hashed)
	p.hashes = vec.Hash(p.hashes, p.keys, b.Len)
	p.places = side.Rows.Firsts(p.places, p.hashes)
	p.present = hashtab.Found(p.present, p.places)
	for _, column := range p.Keys {
		p.present = vec.DropNulls(p.present, b.Cols[column].Nulls)
	}
	if p.places = vec.AppendGathered(p.places[:0], p.places, p.present); side.Rows.AreAlone(p.places) && side.Has == nil {
		return p.flushOnly(b, emit)
	}
	enough := p.enough()
	for at, i := range p.present {
		for row := range side.Rows.From(p.places[at]) {
			if side.Has != nil && !side.Has(row) {
				continue
			}
			p.probing, p.matched = append(p.probing, i), append(p.matched, row)
			if len(p.matched) < enough {
				continue
			}
			if err := p.flush(b, emit); err != nil {
				return err
			} else if p.isSettled(i) {
				break
			}
		}
	}
	return p.flush(b, emit)
}

func (p *Probe) isSettled(row int32) bool { return len(p.Settled) > 0 && p.Settled[row] }

// enough returns the number of candidates at which they are flushed.
func (p *Probe) enough() int {
	if len(p.Settled) > 0 {
		return settleEvery
	}
	return vec.BatchSize
}

func (p *Probe) runDirect(b *vec.Batch, emit Sink) error {
	direct, key, enough := p.Side.direct, b.Cols[p.Keys[p.Side.directKey]], p.enough()
	p.present = direct.Select(p.present, key)
	if p.places = direct.Places(p.places, key, p.present); direct.OnlyRows(p.places) {
		return p.flushOnly(b, emit)
	}
	for i, row := range p.present {
		for _, match := range direct.Rows(p.places[i]) {
			if p.probing, p.matched = append(p.probing, row), append(p.matched, match); len(p.matched) < enough {
				continue
			}
			if err := p.flush(b, emit); err != nil {
				return err
			} else if p.isSettled(row) {
				break
			}
		}
	}
	return p.flush(b, emit)
}

// flushOnly is for when each of the rows present has one candidate, which is in places.
func (p *Probe) flushOnly(b *vec.Batch, emit Sink) error {
	p.probing, p.present, p.matched, p.places = p.present, p.probing, p.places, p.matched
	return p.flush(b, emit)
}

// flush drops the candidates whose keys merely hash alike, and emits the rest.
func (p *Probe) flush(b *vec.Batch, emit Sink) error {
	probing, matched := p.probing, p.matched
	p.probing, p.matched = probing[:0], matched[:0]
	for k := 0; k < len(p.Keys) && len(matched) > 0; k++ {
		if p.Side.direct != nil && k == p.Side.directKey {
			continue
		}
		p.Side.Fetch(&p.sideKeys, p.SideKeys[k:k+1], matched)
		p.key.Gather(b.Cols[p.Keys[k]], probing)
		if p.equal = vec.DropNulls(vec.SelectEqual(p.equal, &p.key, p.sideKeys.Cols[p.SideKeys[k]]), p.key.Nulls); len(p.equal) < len(matched) {
			probing, matched = vec.AppendGathered(probing[:0], probing, p.equal), vec.AppendGathered(matched[:0], matched, p.equal)
		}
	}
	if len(matched) == 0 {
		return nil
	}
	p.out.Gather(b, p.Carried, probing)
	p.Side.Fetch(&p.out, p.Fetched, matched)
	for _, column := range p.RowColumn {
		kernel.Widen(p.out.Column(column).ResetInts(sqltype.Int4.Type(), len(probing)), probing)
	}
	for _, column := range p.SideRowColumn {
		kernel.Widen(p.out.Column(column).ResetInts(sqltype.Int4.Type(), len(matched)), matched)
	}
	return emit(&p.out)
}

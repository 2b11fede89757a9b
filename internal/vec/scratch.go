package vec

import (
	"math/bits"
	"sync"
)

// Scratch lends a query the buffers of its batches. A query of a few batches would otherwise spend most of its time
// touching new memory. It is safe for concurrent use, and a nil one lends nothing.
type Scratch struct {
	ints   loans[int64]
	floats loans[float64]
	bytes  loans[byte]
}

// scratchRows leaves room for the kernels that write past a batch's end.
const scratchRows = BatchSize + 64

var spareInts, spareFloats, spareBytes spares

func (s *Scratch) lends(rows int) bool { return s != nil && rows >= BatchSize/4 }

// Ints returns an empty buffer for a batch of n rows, or nil if they are too few to matter.
func (s *Scratch) Ints(n int) []int64 {
	if !s.lends(n) {
		return nil
	}
	return s.ints.take(&spareInts, 1)
}

// Lend gives a vector that has no buffer yet one for a batch of n rows.
func (s *Scratch) Lend(v *Vector, form Form, n int) {
	switch {
	case !s.lends(n) || cap(v.Ints)+cap(v.Floats) > 0:
	case form == Ints:
		v.Ints = s.Ints(n)
	case form == Floats:
		v.Floats = s.floats.take(&spareFloats, 1)
	}
}

// LendLike gives an empty vector room for a batch of values like those of another.
func (s *Scratch) LendLike(v, like *Vector) {
	if s.Lend(v, v.Form, BatchSize); s != nil && v.Form == Bytes {
		v.Offsets, v.Data = s.Ints(BatchSize), s.bytes.take(&spareBytes, max(like.ExactWeight()/like.Len()-8, 1))
	}
}

// Release takes all buffers back. Nothing may use the vectors any more.
func (s *Scratch) Release() {
	s.ints.release(&spareInts)
	s.floats.release(&spareFloats)
	s.bytes.release(&spareBytes)
}

// spares has buffers by their size, which is scratchRows times a power of two.
type spares [8]sync.Pool

type loans[T any] struct {
	mu   sync.Mutex
	lent []*[]T
}

// take returns an empty buffer with room for a batch of rows of some width, unless they are very wide.
func (l *loans[T]) take(spare *spares, width int) []T {
	class := min(bits.Len(uint(width-1)), len(spare)-1)
	buffer, ok := spare[class].Get().(*[]T)
	if !ok {
		buffer = new(make([]T, 0, scratchRows<<class))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lent = append(l.lent, buffer)
	return *buffer
}

func (l *loans[T]) release(spare *spares) {
	for _, buffer := range l.lent {
		spare[bits.Len(uint(cap(*buffer)/scratchRows-1))].Put(buffer)
	}
	l.lent = nil
}

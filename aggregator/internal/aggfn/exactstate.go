package aggfn

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"daybreak/internal/vec"
)

// A state is 64-bit words. Each list in it begins with its length.

func appendWords[T int | int64 | uint64](b []byte, words ...T) []byte {
	for _, word := range words {
		b = binary.LittleEndian.AppendUint64(b, uint64(word))
	}
	return b
}

// words is a state that is being read.
type words []byte

func (w *words) next() uint64 {
	word := binary.LittleEndian.Uint64(*w)
	*w = (*w)[8:]
	return word
}

func (l *lanes) appendState(b []byte, group int32) []byte {
	start, used := len(b), uint64(0)
	b = appendWords(b, 0)
	for i, cells := range l.cells {
		if int(group) < len(cells) && cells[group] != (cell{}) {
			c := cells[group]
			b, used = appendWords(b, uint64(l.units[i]), c.low, c.high, uint64(c.rows)), used+1
		}
	}
	binary.LittleEndian.PutUint64(b[start:], used)
	return b
}

func (l *lanes) addState(b []byte, group int32) []byte {
	w := words(b)
	for range w.next() {
		l.cell(int(w.next()), group).addWide(w.next(), w.next(), int64(w.next()), Add)
	}
	return w
}

func (c *comoment) appendState(b []byte, group int32) []byte {
	return c.products.appendState(c.y.appendState(c.x.appendState(b, group), group), group)
}

func (c *comoment) addState(b []byte, group int32) []byte {
	return c.products.addState(c.y.addState(c.x.addState(b, group), group), group)
}

func (s *vectorSum) appendState(b []byte, group int32) []byte {
	t := &s.groups[group]
	b = appendWords(b, len(t.lengths))
	for _, c := range t.lengths {
		b = appendWords(b, c.length, c.rows)
	}
	b = appendWords(b, len(t.levels))
	for _, level := range t.levels {
		b = appendWords(b, len(level))
		for _, x := range level {
			b = appendWords(b, math.Float64bits(x))
		}
	}
	b = appendWords(b, len(t.huge))
	for _, element := range slices.Sorted(maps.Keys(t.huge)) {
		b = s.huge.appendState(appendWords(b, element), t.huge[element])
	}
	return b
}

func (s *vectorSum) addState(b []byte, group int32) []byte {
	t, w := &s.groups[group], words(b)
	for range w.next() {
		t.count(int(w.next()), int(w.next()))
	}
	for range w.next() {
		s.lost = vec.Resize(s.lost, int(w.next()))
		for i := range s.lost {
			s.lost[i] = math.Float64frombits(w.next())
		}
		s.addModerate(t, s.lost)
	}
	for range w.next() {
		group := s.hugeGroup(t, int(w.next()))
		w = s.huge.addState(w, group)
	}
	return w
}

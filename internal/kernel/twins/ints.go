package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func unpack(s set, w width) {
	dst, values, base := pointer("dst"), pointer("values"), s.splat64("base")
	s.eachBlock(func() {
		w.prefetch(values)
		unpackBlock(s, w, dst, values, base)
		advance(values, 64*w.bytes)
	})
}

func unpackBlock(s set, w width, dst, values Mem, base VecVirtual) {
	for i := range s.steps() {
		s.move(unpacked(s, w, values, i, base), s.at(dst, i))
	}
	advance(dst, 512)
}

func unpacked(s set, w width, values Mem, step int, base VecVirtual) VecVirtual {
	v := s.load(w, values.Offset(step*int(s)*w.bytes))
	VPADDQ(base, v, v)
	return v
}

// sumBy adds up with four independent totals, so that no addition waits for the one before.
func sumBy(s set, addBlock func(values Mem, totals []VecVirtual)) {
	values := pointer("values")
	totals := []VecVirtual{s.zero(), s.zero(), s.zero(), s.zero()}
	s.eachBlock(func() {
		addBlock(values, totals)
		advance(values, 512)
	})
	for _, total := range totals[1:] {
		VPADDQ(total, totals[0], totals[0])
	}
	s.reduce(VPADDQ, totals[0], 0)
}

func sum(s set) {
	sumBy(s, func(values Mem, totals []VecVirtual) {
		for i := range s.steps() {
			VPADDQ(s.at(values, i), totals[i%4], totals[i%4])
		}
	})
}

func bounds(s set) {
	values := pointer("values")
	least, greatest := []VecVirtual{s.vector(), s.vector()}, []VecVirtual{s.vector(), s.vector()}
	for _, v := range append(least, greatest...) {
		s.move(values, v)
	}
	s.eachBlock(func() {
		for i := range s.steps() {
			v := s.load(quadWords, s.at(values, i))
			s.min(v, least[i%2], least[i%2])
			s.max(v, greatest[i%2], greatest[i%2])
		}
		advance(values, 512)
	})
	s.min(least[1], least[0], least[0])
	s.max(greatest[1], greatest[0], greatest[0])
	s.reduce(s.min, least[0], 0)
	s.reduce(s.max, greatest[0], 1)
}

// elementwise sets dst to a combined with an operand.
func elementwise(s set, operate instruction, operand func(step int) Op, next func()) {
	dst, a := pointer("dst"), pointer("a")
	s.eachBlock(func() {
		for i := range s.steps() {
			v := s.load(quadWords, s.at(a, i))
			operate(operand(i), v, v)
			s.move(v, s.at(dst, i))
		}
		advance(dst, 512)
		advance(a, 512)
		next()
	})
}

func pairwise(s set, operate instruction) {
	b := pointer("b")
	elementwise(s, operate, func(step int) Op { return s.at(b, step) }, func() { advance(b, 512) })
}

func scale(s set) {
	factor := s.splat64("factor")
	elementwise(s, s.mul, func(int) Op { return factor }, func() {})
}

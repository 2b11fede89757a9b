package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

type instruction func(...Op)

// set is an instruction set, named by the number of 64-bit lanes in its vectors. Its methods make up for what AVX2 lacks.
type set int

const (
	avx2   set = 4
	avx512 set = 8
)

func either[T any](s set, wide, narrow T) T {
	if s == avx512 {
		return wide
	}
	return narrow
}

func (s set) bytes() int         { return 8 * int(s) }
func (s set) vector() VecVirtual { return either(s, ZMM, YMM)() }

// steps is the number of vectors that a block of 64-bit values fills.
func (s set) steps() int { return 64 / int(s) }

// at is where a step finds such values.
func (s set) at(values Mem, step int) Mem { return values.Offset(step * s.bytes()) }

func (s set) label(name string) LabelRef { return LabelRef(fmt.Sprint(name, s.bytes()*8)) }

func (s set) eachBlock(body func()) {
	blocks := parameter("blocks")
	Label(string(s.label("block")))
	body()
	DECQ(blocks)
	JNZ(s.label("block"))
}

func (s set) move(from, to Op) {
	either(s, VMOVDQU64, func(o ...Op) { VMOVDQU(o[0], o[1]) })(from, to)
}

func (s set) or(o ...Op) { either(s, VPORQ, func(o ...Op) { VPOR(o[0], o[1], o[2]) })(o...) }

func (s set) zero() VecVirtual {
	v := s.vector()
	either(s, VPXORQ, func(o ...Op) { VPXOR(o[0], o[1], o[2]) })(v, v, v)
	return v
}

// load extends integers to 64 bits.
func (s set) load(w width, values Mem) VecVirtual {
	v := s.vector()
	if w.bytes == 8 {
		s.move(values, v)
	} else {
		w.extend(values, v)
	}
	return v
}

func (s set) splat(w width, value GPVirtual) VecVirtual {
	all := s.vector()
	switch {
	case s == avx2:
		VMOVQ(value, all.AsX())
		w.broadcast(all.AsX(), all)
	case w.bytes == 8:
		w.broadcast(value, all)
	default:
		w.broadcast(value.As32(), all)
	}
	return all
}

func (s set) splat64(name string) VecVirtual { return s.splat(quadWords, parameter(name)) }

// mul multiplies the second operand by the first. AVX2 does so by halves.
func (s set) mul(o ...Op) {
	if s == avx512 {
		VPMULLQ(o...)
		return
	}
	aHigh, bHigh := YMM(), YMM()
	const oddHalves = U8(0xf5)
	VPSHUFD(oddHalves, o[0], aHigh)
	VPSHUFD(oddHalves, o[1], bHigh)
	VPMULUDQ(o[1], aHigh, aHigh)
	VPMULUDQ(o[0], bHigh, bHigh)
	VPADDQ(aHigh, bHigh, bHigh)
	VPSLLQ(U8(32), bHigh, bHigh)
	VPMULUDQ(o...)
	VPADDQ(bHigh, o[2], o[2])
}

func (s set) min(o ...Op) { either(s, VPMINSQ, func(o ...Op) { takeIfGreater(o[1], o[0], o) })(o...) }
func (s set) max(o ...Op) { either(s, VPMAXSQ, func(o ...Op) { takeIfGreater(o[0], o[1], o) })(o...) }

// takeIfGreater sets the last of three operands to the first where a is greater than b, and elsewhere to the second.
func takeIfGreater(a, b Op, o []Op) {
	greater := YMM()
	VPCMPGTQ(b, a, greater)
	VBLENDVPD(greater, o[0], o[1], o[2])
}

// reduce folds the lanes of v into a result.
func (s set) reduce(fold instruction, v VecVirtual, result int) {
	other, scalar := s.vector(), GP64()
	for lanes := s / 2; lanes > 0; lanes /= 2 {
		if s == avx512 {
			VALIGNQ(U8(lanes), v, v, other)
		} else {
			VPERMQ(U8(lanes|(lanes+1)<<2), v, other) // Two bits choose each lane.
		}
		fold(other, v, v)
	}
	VMOVQ(v.AsX(), scalar)
	Store(scalar, ReturnIndex(result))
}

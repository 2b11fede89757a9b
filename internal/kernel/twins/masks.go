package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// AVX-512 has registers for masks. AVX2 keeps a mask in the lanes' signs, and compresses by tables.

// The predicates of VPCMPU.
const (
	less        = U8(1)
	lessOrEqual = U8(2)
)

// keepBetween tests both bounds at once: value-low, unsigned, is at most high-low.
func keepBetween(s set, w width) {
	mask, values, low, span := pointer("mask"), pointer("values"), parameter("low"), parameter("high")
	SUBQ(low, span)
	if s == avx2 { // It compares only with signs, so both sides have theirs flipped.
		BTCQ(U8(w.bytes*8-1), low)
		BTCQ(U8(w.bytes*8-1), span)
	}
	lows, spans := s.splat(w, low), s.splat(w, span)
	distance := func(step int) VecVirtual {
		v := s.load(quadWords, s.at(values, step))
		w.sub(lows, v, v)
		return v
	}
	outside := func(step int) VecVirtual {
		v := distance(step)
		w.greater(spans, v, v)
		return v
	}
	s.eachBlock(func() {
		w.prefetch(values)
		word := GP64()
		XORQ(word, word)
		for row := 0; row < 64; row += either(s, 64/w.bytes, 32) {
			step, part := row*w.bytes/s.bytes(), GP64()
			if s == avx512 {
				inside := K()
				w.compare(lessOrEqual, spans, distance(step), inside)
				KMOVQ(inside, part)
			} else {
				VPMOVMSKB(narrowed(outside, step, w.bytes), part.As32())
				NOTL(part.As32())
			}
			SHLQ(U8(row), part)
			ORQ(part, word)
		}
		ANDQ(word, mask)
		advance(mask, 8)
		advance(values, 64*w.bytes)
	})
}

// narrowed packs the outcomes of so many vectors' comparisons into one vector, a byte for each.
func narrowed(outcome func(step int) VecVirtual, first, vectors int) VecVirtual {
	if vectors == 1 {
		return outcome(first)
	}
	low, high := narrowed(outcome, first, vectors/2), narrowed(outcome, first+vectors/2, vectors/2)
	VPACKSSWB(high, low, low)
	VPERMQ(U8(0b11_01_10_00), low, low) // Packing has interleaved their halves.
	return low
}

// compressions has, for each mask of eight lanes, a byte with the number of each lane that it selects.
// wideCompressions has the same for four lanes of 64 bits, as the 32-bit numbers of their halves.
var compressions, wideCompressions, lanes, signShifts = func() (narrow, wide, lanes, shifts Mem) {
	narrow = GLOBL("compressions", RODATA|NOPTR)
	for mask := range 256 {
		var numbers uint64
		for i, lane := range selected(mask) {
			numbers |= uint64(lane) << (8 * i)
		}
		DATA(mask*8, U64(numbers))
	}
	wide = GLOBL("wideCompressions", RODATA|NOPTR)
	for mask := range 16 {
		for i, lane := range append(selected(mask), 0, 0, 0, 0)[:4] {
			DATA(mask*32+i*8, U64(2*lane|(2*lane+1)<<32))
		}
	}
	lanes = GLOBL("lanes", RODATA|NOPTR)
	for i := range 16 {
		DATA(i*4, U32(i))
	}
	shifts = GLOBL("signShifts", RODATA|NOPTR)
	for i := range 4 {
		DATA(i*8, U64(3-i))
	}
	return narrow, wide, lanes, shifts
}()

func selected(mask int) (lanes []int) {
	for lane := range 8 {
		if mask>>lane&1 != 0 {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

func address(table Mem) Mem {
	base := GP64()
	LEAQ(table, base)
	return Mem{Base: base}
}

// storeSelected stores all of v, and moves dst past the lanes that were selected. Compressing straight to memory
// would need no slack, but is very slow on some processors.
func storeSelected(s set, v VecVirtual, dst Mem, selected GPVirtual, laneBytes uint8) {
	s.move(v, dst)
	POPCNTQ(selected, selected)
	LEAQ(dst.Idx(selected, laneBytes), dst.Base)
}

func unpackMasked(s set, w width) {
	dst, values, base, mask := pointer("dst"), pointer("values"), s.splat64("base"), pointer("mask")
	s.eachBlock(func() {
		w.prefetch(values)
		either(s, compressByMasks, compressByTable)(w, dst, values, mask, base)
		advance(mask, 8)
		advance(values, 64*w.bytes)
	})
}

func compressByMasks(w width, dst, values, mask Mem, base VecVirtual) {
	for i := range 8 {
		selected, k := GP64(), K()
		MOVBQZX(mask.Offset(i), selected)
		KMOVB(selected.As32(), k)
		v := unpacked(avx512, w, values, i, base)
		VPCOMPRESSQ(v, k, v)
		storeSelected(avx512, v, dst, selected, 8)
	}
}

func compressByTable(w width, dst, values, mask Mem, base VecVirtual) {
	word := GP64()
	MOVQ(mask, word)
	CMPQ(word, I8(-1))
	JNE(LabelRef("some"))
	unpackBlock(avx2, w, dst, values, base)
	JMP(LabelRef("done"))
	Label("some")
	table := address(wideCompressions)
	for i := range avx2.steps() {
		selected, order := GP64(), YMM()
		RORXQ(U8((4*i+62)%64), word, selected)
		ANDL(U8(15<<2), selected.As32())
		VMOVDQU(table.Idx(selected, 8), order)
		v := unpacked(avx2, w, values, i, base)
		VPERMD(v, order, v)
		storeSelected(avx2, v, dst, selected, 8)
	}
	Label("done")
}

func (s set) selectedRows() {
	rows, mask, first, perStep := pointer("rows"), pointer("mask"), parameter("first"), GP64()
	MOVQ(U32(2*s), perStep)
	numbers, step := s.splat(doubleWords, first), s.splat(doubleWords, perStep)
	if s == avx512 {
		VPADDD(lanes, numbers, numbers)
	}
	s.eachBlock(func() {
		var table Mem
		if s == avx2 {
			table = address(compressions)
		}
		for i := range s.steps() / 2 {
			v, selected := s.vector(), GP64()
			if s == avx512 {
				k := K()
				MOVWQZX(mask.Offset(i*2), selected)
				KMOVW(selected.As32(), k)
				VPCOMPRESSD_Z(numbers, k, v)
			} else {
				MOVBQZX(mask.Offset(i), selected)
				VPMOVZXBD(table.Idx(selected, 8), v)
				VPADDD(numbers, v, v)
			}
			storeSelected(s, v, rows, selected, 4)
			VPADDD(step, numbers, numbers)
		}
		advance(mask, 8)
	})
}

func (s set) sumMasked() {
	mask := pointer("mask")
	sumBy(s, func(values Mem, totals []VecVirtual) {
		if s == avx512 {
			for i := range s.steps() {
				k := K()
				KMOVB(mask.Offset(i), k)
				VPADDQ(s.at(values, i), totals[i%4], k, totals[i%4])
			}
		} else {
			signs, zero := YMM(), s.zero()
			VPBROADCASTQ(mask, signs)
			VPSLLVQ(signShifts, signs, signs)
			for i := s.steps() - 1; i >= 0; i-- {
				v := YMM()
				VBLENDVPD(signs, s.at(values, i), zero, v)
				VPSLLQ(U8(4), signs, signs)
				VPADDQ(v, totals[i%4], totals[i%4])
			}
		}
		advance(mask, 8)
	})
}

// membersOneByOne uses no vectors, since many processors with only AVX2 gather slowly. Go would branch where it does not.
func membersOneByOne(s set) {
	mask, values, bitmap, least, last := pointer("mask"), pointer("values"), pointer("bitmap"), parameter("least"), parameter("last")
	s.eachBlock(func() {
		found := GP64()
		XORQ(found, found)
		for row := 63; row >= 0; row-- {
			at, word := GP64(), GP64()
			MOVQ(values.Offset(row*8), at)
			SUBQ(least, at)
			MOVQ(at, word)
			SHRQ(U8(6), word)
			CMPQ(word, last)
			CMOVQCC(last, word)
			MOVQ(bitmap.Idx(word, 8), word)
			BTQ(at, word)
			ADCQ(found, found)
		}
		MOVQ(found, mask)
		advance(mask, 8)
		advance(values, 512)
	})
}

// members fetches each value's word of a bitmap, and rotates its bit to the lowest place.
func members(s set) {
	if s == avx2 {
		membersOneByOne(s)
		return
	}
	mask, values, bitmap := pointer("mask"), pointer("values"), pointer("bitmap")
	least, last, one := s.splat64("least"), s.splat64("last"), s.splat64("one")
	all := K()
	KXNORB(all, all, all)
	s.eachBlock(func() {
		for i := range 8 {
			v, index, words, k := ZMM(), ZMM(), s.zero(), K()
			VMOVDQU64(values.Offset(i*64), v)
			VPSUBQ(least, v, v)
			VPSRLQ(U8(6), v, index)
			VPMINUQ(last, index, index)
			KMOVB(all, k) // A gather clears its mask.
			VPGATHERQQ(bitmap.Idx(index, 8), k, words)
			VPRORVQ(v, words, words)
			VPTESTMQ(one, words, k)
			KMOVB(k, mask.Offset(i))
		}
		advance(mask, 8)
		advance(values, 512)
	})
}

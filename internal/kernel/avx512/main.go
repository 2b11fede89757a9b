// Command avx512 generates the kernels' AVX-512 twins. Each does a positive number of blocks of 64 rows.
//
// It is a module of its own, so that the assembler library is no dependency of the product.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

type instruction func(...Op)

// width has the instructions for integers of one size.
type width struct {
	bytes                           int
	broadcast, sub, compare, extend instruction
}

const (
	less        = U8(1)
	lessOrEqual = U8(2)
	// ahead is how many bytes before their use the values of a scan are prefetched.
	ahead = 2048
)

func main() {
	for _, w := range []width{
		{1, VPBROADCASTB, VPSUBB, VPCMPUB, VPMOVSXBQ},
		{2, VPBROADCASTW, VPSUBW, VPCMPUW, VPMOVSXWQ},
		{4, VPBROADCASTD, VPSUBD, VPCMPUD, VPMOVSXDQ},
		{8, VPBROADCASTQ, VPSUBQ, VPCMPUQ, VMOVDQU64},
	} {
		keepBetween(w)
		unpack(w)
		unpackMasked(w)
	}
	selectedRows()
	members()
	sum()
	sumMasked()
	bounds()
	pairwise("add64", VPADDQ)
	pairwise("sub64", VPSUBQ)
	pairwise("mul64", VPMULLQ)
	scale()
	greatestMagnitude()
	addExactly()
	mulExactly()
	arithmetic("addFloats", VADDPD, nonFinite)
	arithmetic("subFloats", VSUBPD, nonFinite)
	arithmetic("mulFloats", VMULPD, nonFinite|zeros)
	arithmetic("divFloats", VDIVPD, nonFinite|zeros)
	Generate()
}

func function(name, signature string) {
	TEXT(name, NOSPLIT, "func"+signature)
	Pragma("noescape")
}

func (w width) function(name, signature string) {
	function(fmt.Sprint(name, w.bytes*8), fmt.Sprintf(signature, w.bytes*8))
}

func pointer(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }

func advance(p Mem, bytes int) { ADDQ(U32(bytes), p.Base) }

func (w width) splat(value GPVirtual) VecVirtual {
	all := ZMM()
	if w.bytes == 8 {
		w.broadcast(value, all)
	} else {
		w.broadcast(value.As32(), all)
	}
	return all
}

func (w width) prefetch(values Mem) {
	for line := range w.bytes {
		PREFETCHT0(values.Offset(ahead + line*64))
	}
}

func splat64(name string) VecVirtual {
	all := ZMM()
	VPBROADCASTQ(Load(Param(name), GP64()), all)
	return all
}

func zero() VecVirtual {
	v := ZMM()
	VPXORQ(v, v, v)
	return v
}

func eachBlock(body func()) {
	blocks := Load(Param("blocks"), GP64())
	Label("block")
	body()
	DECQ(blocks)
	JNZ(LabelRef("block"))
}

func finish() {
	VZEROUPPER()
	RET()
}

// reduce folds the lanes of v into a result.
func reduce(fold instruction, v VecVirtual, result int) {
	other, scalar := ZMM(), GP64()
	for _, lanes := range []U8{4, 2, 1} {
		VALIGNQ(lanes, v, v, other)
		fold(other, v, v)
	}
	VMOVQ(v.AsX(), scalar)
	Store(scalar, ReturnIndex(result))
}

// keepBetween tests both bounds at once: value-low, unsigned, is at most high-low.
func keepBetween(w width) {
	w.function("keepBetween", "(mask *uint64, values *int%d, blocks int, low, high int64)")
	mask, values, low, span := pointer("mask"), pointer("values"), GP64(), GP64()
	Load(Param("low"), low)
	Load(Param("high"), span)
	SUBQ(low, span)
	lows, spans := w.splat(low), w.splat(span)
	eachBlock(func() {
		w.prefetch(values)
		word := GP64()
		XORQ(word, word)
		for i := range w.bytes {
			v, inside, part := ZMM(), K(), GP64()
			VMOVDQU64(values.Offset(i*64), v)
			w.sub(lows, v, v)
			w.compare(lessOrEqual, spans, v, inside)
			KMOVQ(inside, part)
			SHLQ(U8(i*64/w.bytes), part)
			ORQ(part, word)
		}
		ANDQ(word, mask)
		advance(mask, 8)
		advance(values, 64*w.bytes)
	})
	finish()
}

func unpack(w width) {
	w.function("unpack", "(dst *int64, values *int%d, blocks int, base int64)")
	dst, values, base := pointer("dst"), pointer("values"), splat64("base")
	eachBlock(func() {
		w.prefetch(values)
		for i := range 8 {
			v := ZMM()
			w.extend(values.Offset(i*8*w.bytes), v)
			VPADDQ(base, v, v)
			VMOVDQU64(v, dst.Offset(i*64))
		}
		advance(dst, 512)
		advance(values, 64*w.bytes)
	})
	finish()
}

// storeSelected stores all of v, and moves dst past the lanes that were selected. Compressing straight to memory
// would need no slack, but is very slow on some processors.
func storeSelected(v VecVirtual, dst Mem, selected GPVirtual, laneBytes uint8) {
	VMOVDQU64(v, dst)
	POPCNTQ(selected, selected)
	LEAQ(dst.Idx(selected, laneBytes), dst.Base)
}

func unpackMasked(w width) {
	w.function("unpackMasked", "(dst *int64, values *int%d, blocks int, base int64, mask *uint64)")
	dst, values, base, mask := pointer("dst"), pointer("values"), splat64("base"), pointer("mask")
	eachBlock(func() {
		w.prefetch(values)
		for i := range 8 {
			v, selected, k := ZMM(), GP64(), K()
			MOVBQZX(mask.Offset(i), selected)
			KMOVB(selected.As32(), k)
			w.extend(values.Offset(i*8*w.bytes), v)
			VPADDQ(base, v, v)
			VPCOMPRESSQ(v, k, v)
			storeSelected(v, dst, selected, 8)
		}
		advance(mask, 8)
		advance(values, 64*w.bytes)
	})
	finish()
}

func selectedRows() {
	lanes := GLOBL("lanes", RODATA|NOPTR)
	for i := range 16 {
		DATA(i*4, U32(i))
	}
	function("selectedRows", "(rows *int32, mask *uint64, blocks int, first int64)")
	rows, mask, first, sixteen := pointer("rows"), pointer("mask"), GP64(), GP64()
	Load(Param("first"), first)
	MOVQ(U32(16), sixteen)
	w := width{bytes: 4, broadcast: VPBROADCASTD}
	numbers, step := w.splat(first), w.splat(sixteen)
	VPADDD(lanes, numbers, numbers)
	eachBlock(func() {
		for i := range 4 {
			v, selected, k := ZMM(), GP64(), K()
			MOVWQZX(mask.Offset(i*2), selected)
			KMOVW(selected.As32(), k)
			VPCOMPRESSD_Z(numbers, k, v)
			storeSelected(v, rows, selected, 4)
			VPADDD(step, numbers, numbers)
		}
		advance(mask, 8)
	})
	finish()
}

// sumBy adds up with four independent totals, so that no addition waits for the one before.
func sumBy(add func(values Mem, i int, total VecVirtual), next func()) {
	values := pointer("values")
	totals := []VecVirtual{zero(), zero(), zero(), zero()}
	eachBlock(func() {
		for i := range 8 {
			add(values.Offset(i*64), i, totals[i%4])
		}
		advance(values, 512)
		next()
	})
	for _, total := range totals[1:] {
		VPADDQ(total, totals[0], totals[0])
	}
	reduce(VPADDQ, totals[0], 0)
	finish()
}

func sum() {
	function("sum64", "(values *int64, blocks int) int64")
	sumBy(func(values Mem, _ int, total VecVirtual) { VPADDQ(values, total, total) }, func() {})
}

func sumMasked() {
	function("sumMasked64", "(values *int64, blocks int, mask *uint64) int64")
	mask := pointer("mask")
	sumBy(func(values Mem, i int, total VecVirtual) {
		k := K()
		KMOVB(mask.Offset(i), k)
		VPADDQ(values, total, k, total)
	}, func() { advance(mask, 8) })
}

func bounds() {
	function("bounds64", "(values *int64, blocks int) (least, greatest int64)")
	values := pointer("values")
	least, greatest := []VecVirtual{ZMM(), ZMM()}, []VecVirtual{ZMM(), ZMM()}
	for _, v := range append(least, greatest...) {
		VMOVDQU64(values, v)
	}
	eachBlock(func() {
		for i := range 8 {
			v := ZMM()
			VMOVDQU64(values.Offset(i*64), v)
			VPMINSQ(v, least[i%2], least[i%2])
			VPMAXSQ(v, greatest[i%2], greatest[i%2])
		}
		advance(values, 512)
	})
	VPMINSQ(least[1], least[0], least[0])
	VPMAXSQ(greatest[1], greatest[0], greatest[0])
	reduce(VPMINSQ, least[0], 0)
	reduce(VPMAXSQ, greatest[0], 1)
	finish()
}

// elementwise sets dst to a combined with an operand.
func elementwise(operate instruction, operand func(offset int) Op, next func()) {
	dst, a := pointer("dst"), pointer("a")
	eachBlock(func() {
		for i := range 8 {
			v := ZMM()
			VMOVDQU64(a.Offset(i*64), v)
			operate(operand(i*64), v, v)
			VMOVDQU64(v, dst.Offset(i*64))
		}
		advance(dst, 512)
		advance(a, 512)
		next()
	})
	finish()
}

func pairwise(name string, operate instruction) {
	function(name, "(dst, a, b *int64, blocks int)")
	b := pointer("b")
	elementwise(operate, func(offset int) Op { return b.Offset(offset) }, func() { advance(b, 512) })
}

func scale() {
	function("scale64", "(dst, a *int64, blocks int, factor int64)")
	factor := splat64("factor")
	elementwise(VPMULLQ, func(int) Op { return factor }, func() {})
}

// Command twins generates the kernels' fast twins. Each does a positive number of blocks of 64 rows, and has one body
// for AVX-512 and another for AVX2.
//
// It is a module of its own, so that the assembler library is no dependency of the product.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	for _, w := range widths {
		w.function("keepBetween", "(mask *uint64, values *int%d, blocks int, low, high int64)", keepBetween)
		w.function("unpack", "(dst *int64, values *int%d, blocks int, base int64)", unpack)
		w.function("unpackMasked", "(dst *int64, values *int%d, blocks int, base int64, mask *uint64)", unpackMasked)
	}
	function("selectedRows", "(rows *int32, mask *uint64, blocks int, first int64)", set.selectedRows)
	function("members", "(mask *uint64, values *int64, blocks int, bitmap *uint64, least, last, one int64)", members)
	function("sum64", "(values *int64, blocks int) int64", sum)
	function("sumMasked64", "(values *int64, blocks int, mask *uint64) int64", set.sumMasked)
	function("bounds64", "(values *int64, blocks int) (least, greatest int64)", bounds)
	const pair = "(dst, a, b *int64, blocks int)"
	function("add64", pair, func(s set) { pairwise(s, VPADDQ) })
	function("sub64", pair, func(s set) { pairwise(s, VPSUBQ) })
	function("mul64", pair, func(s set) { pairwise(s, s.mul) })
	function("scale64", "(dst, a *int64, blocks int, factor int64)", scale)
	function("greatestMagnitude", "(values *float64, blocks int) uint64", greatestMagnitude)
	function("addExactly", "(sums, values, lost *float64, blocks int) uint64", addExactly)
	function("mulExactly", "(high, low, a, b *float64, blocks int, tiny uint64) uint32", mulExactly)
	const floats = "(dst, a, b *float64, blocks int) uint32"
	function("addFloats", floats, func(s set) { arithmetic(s, VADDPD, nonFinite) })
	function("subFloats", floats, func(s set) { arithmetic(s, VSUBPD, nonFinite) })
	function("mulFloats", floats, func(s set) { arithmetic(s, VMULPD, nonFinite|zeros) })
	function("divFloats", floats, func(s set) { arithmetic(s, VDIVPD, nonFinite|zeros) })
	Generate()
}

// function chooses between its bodies as it starts. A call through a variable would make its arguments escape.
func function(name, signature string, body func(set)) {
	TEXT(name, NOSPLIT, "func"+signature)
	Pragma("noescape")
	CMPB(NewDataAddr(Symbol{Name: "·isWide"}, 0), U8(0))
	JEQ(LabelRef("avx2"))
	finish(avx512, body)
	Label("avx2")
	finish(avx2, body)
}

func finish(s set, body func(set)) {
	body(s)
	VZEROUPPER()
	RET()
}

// width has the instructions for integers of one size.
type width struct {
	bytes                                    int
	broadcast, sub, compare, greater, extend instruction
}

var (
	widths = []width{
		{1, VPBROADCASTB, VPSUBB, VPCMPUB, VPCMPGTB, VPMOVSXBQ},
		{2, VPBROADCASTW, VPSUBW, VPCMPUW, VPCMPGTW, VPMOVSXWQ},
		doubleWords,
		quadWords,
	}
	doubleWords = width{4, VPBROADCASTD, VPSUBD, VPCMPUD, VPCMPGTD, VPMOVSXDQ}
	quadWords   = width{8, VPBROADCASTQ, VPSUBQ, VPCMPUQ, VPCMPGTQ, nil}
)

func (w width) function(name, signature string, body func(set, width)) {
	function(fmt.Sprint(name, w.bytes*8), fmt.Sprintf(signature, w.bytes*8), func(s set) { body(s, w) })
}

// ahead is how many bytes before their use the values of a scan are prefetched.
const ahead = 2048

func (w width) prefetch(values Mem) {
	for line := range w.bytes {
		PREFETCHT0(values.Offset(ahead + line*64))
	}
}

func parameter(name string) GPVirtual {
	value := GP64()
	Load(Param(name), value)
	return value
}

func pointer(name string) Mem { return Mem{Base: parameter(name)} }

func advance(p Mem, bytes int) { ADDQ(U32(bytes), p.Base) }

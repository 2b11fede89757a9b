package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// greatestMagnitude compares floats by their bits less the sign, which puts NaN above infinity.
func greatestMagnitude() {
	function("greatestMagnitude", "(values *float64, blocks int) uint64")
	values, greatest := pointer("values"), zero()
	eachBlock(func() {
		width{bytes: 8}.prefetch(values)
		for i := range 8 {
			v := ZMM()
			VPSLLQ(U8(1), values.Offset(i*64), v)
			VPMAXUQ(v, greatest, greatest)
		}
		advance(values, 512)
	})
	VPSRLQ(U8(1), greatest, greatest)
	reduce(VPMAXUQ, greatest, 0)
	finish()
}

func addExactly() {
	function("addExactly", "(sums, values, lost *float64, blocks int) uint64")
	sums, values, lost, anyLost := pointer("sums"), pointer("values"), pointer("lost"), zero()
	eachBlock(func() {
		for i := range 8 {
			a, b, sum, taken, kept := ZMM(), ZMM(), ZMM(), ZMM(), ZMM()
			VMOVUPD(sums.Offset(i*64), a)
			VMOVUPD(values.Offset(i*64), b)
			VADDPD(b, a, sum)
			VSUBPD(a, sum, taken)
			VSUBPD(taken, sum, kept)
			VSUBPD(kept, a, a)
			VSUBPD(taken, b, b)
			VADDPD(b, a, a)
			VMOVUPD(sum, sums.Offset(i*64))
			VMOVUPD(a, lost.Offset(i*64))
			VPORQ(a, anyLost, anyLost)
		}
		advance(sums, 512)
		advance(values, 512)
		advance(lost, 512)
	})
	reduce(VPORQ, anyLost, 0)
	finish()
}

// mulExactly returns something other than 0 if a product of two floats that are not zero is less than tiny, whose
// bits come shifted past the sign.
func mulExactly() {
	function("mulExactly", "(high, low, a, b *float64, blocks int, tiny uint64) uint32")
	high, low, a, b, tiny, found := pointer("high"), pointer("low"), pointer("a"), pointer("b"), splat64("tiny"), K()
	KXORB(found, found, found)
	eachBlock(func() {
		for i := range 8 {
			x, y, product, size, small, xZero, yZero := ZMM(), ZMM(), ZMM(), ZMM(), K(), K(), K()
			VMOVUPD(a.Offset(i*64), x)
			VMOVUPD(b.Offset(i*64), y)
			VMULPD(x, y, product)
			VMOVUPD(product, high.Offset(i*64))
			VPSLLQ(U8(1), product, size)
			VFMSUB231PD(x, y, product)
			VMOVUPD(product, low.Offset(i*64))
			VPCMPUQ(less, tiny, size, small)
			VFPCLASSPDZ(U8(zeros), x, xZero)
			VFPCLASSPDZ(U8(zeros), y, yZero)
			KANDNB(small, xZero, small)
			KANDNB(small, yZero, small)
			KORB(small, found, found)
		}
		for _, p := range []Mem{high, low, a, b} {
			advance(p, 512)
		}
	})
	result := GP32()
	KMOVB(found, result)
	Store(result, ReturnIndex(0))
	finish()
}

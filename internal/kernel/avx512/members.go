package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// members fetches each value's word of a bitmap, and rotates its bit to the lowest place.
func members() {
	function("members", "(mask *uint64, values *int64, blocks int, bitmap *uint64, least, last, one int64)")
	mask, values, bitmap := pointer("mask"), pointer("values"), pointer("bitmap")
	least, last, one := splat64("least"), splat64("last"), splat64("one")
	all := K()
	KXNORB(all, all, all)
	eachBlock(func() {
		for i := range 8 {
			v, index, words, k := ZMM(), ZMM(), zero(), K()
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
	finish()
}

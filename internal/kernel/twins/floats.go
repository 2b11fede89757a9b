package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The classes of floats that VFPCLASSPD can look for, and the predicates of VCMPPD.
const (
	nonFinite, zeros = 0x99, 0x06
	equal, unequal   = U8(0), U8(4)
)

// findings has the lanes in which something has been found.
type findings struct {
	set
	lanes Register
}

func newFindings(s set) findings {
	if s == avx2 {
		return findings{s, s.zero()}
	}
	k := K()
	KXORB(k, k, k)
	return findings{s, k}
}

func (f findings) add(lanes Op) {
	either(f.set, func(o ...Op) { KORB(o[0], o[1], o[2]) }, f.or)(lanes, f.lanes, f.lanes)
}

// report returns something other than 0 if there are any.
func (f findings) report() {
	result := GP32()
	either(f.set, KMOVB, VMOVMSKPD)(f.lanes, result)
	Store(result, ReturnIndex(0))
}

// compared returns the lanes in which a stands in a relation to b.
func compared(predicate U8, a, b VecVirtual) VecVirtual {
	lanes := YMM()
	VCMPPD(predicate, b, a, lanes)
	return lanes
}

// arithmetic combines floats, and finds the results that are of one of the classes.
func arithmetic(s set, operate instruction, classes U8) {
	dst, a, b, found := pointer("dst"), pointer("a"), pointer("b"), newFindings(s)
	s.eachBlock(func() {
		for i := range s.steps() {
			v := s.vector()
			VMOVUPD(s.at(a, i), v)
			operate(s.at(b, i), v, v)
			VMOVUPD(v, s.at(dst, i))
			if s == avx512 {
				here := K()
				VFPCLASSPDZ(classes, v, here)
				found.add(here)
				continue
			}
			zeroIfFinite := YMM()
			VSUBPD(v, v, zeroIfFinite)
			found.add(compared(unequal, zeroIfFinite, zeroIfFinite))
			if classes&zeros != 0 {
				found.add(compared(equal, v, zeroIfFinite))
			}
		}
		advance(dst, 512)
		advance(a, 512)
		advance(b, 512)
	})
	found.report()
}

// greatestMagnitude compares floats by their bits less the sign, which puts NaN above infinity.
func greatestMagnitude(s set) {
	values, greatest := pointer("values"), s.zero()
	greater := either(s, VPMAXUQ, s.max)
	s.eachBlock(func() {
		quadWords.prefetch(values)
		for i := range s.steps() {
			v := s.vector()
			if s == avx512 {
				VPSLLQ(U8(1), s.at(values, i), v)
			} else {
				v = magnitude(s.load(quadWords, s.at(values, i)))
			}
			greater(v, greatest, greatest)
		}
		advance(values, 512)
	})
	if s == avx512 {
		VPSRLQ(U8(1), greatest, greatest)
	}
	s.reduce(greater, greatest, 0)
}

// magnitude clears the signs of floats.
func magnitude(v VecVirtual) VecVirtual {
	VPSLLQ(U8(1), v, v)
	VPSRLQ(U8(1), v, v)
	return v
}

func addExactly(s set) {
	sums, values, lost, anyLost := pointer("sums"), pointer("values"), pointer("lost"), s.zero()
	s.eachBlock(func() {
		for i := range s.steps() {
			a, b, sum, taken, kept := s.vector(), s.vector(), s.vector(), s.vector(), s.vector()
			VMOVUPD(s.at(sums, i), a)
			VMOVUPD(s.at(values, i), b)
			VADDPD(b, a, sum)
			VSUBPD(a, sum, taken)
			VSUBPD(taken, sum, kept)
			VSUBPD(kept, a, a)
			VSUBPD(taken, b, b)
			VADDPD(b, a, a)
			VMOVUPD(sum, s.at(sums, i))
			VMOVUPD(a, s.at(lost, i))
			s.or(a, anyLost, anyLost)
		}
		advance(sums, 512)
		advance(values, 512)
		advance(lost, 512)
	})
	s.reduce(s.or, anyLost, 0)
}

// mulExactly finds the products of two floats other than zero that are less than tiny, whose bits come shifted past the sign.
func mulExactly(s set) {
	high, low, a, b, tiny, found := pointer("high"), pointer("low"), pointer("a"), pointer("b"), s.splat64("tiny"), newFindings(s)
	var zero VecVirtual
	if s == avx2 {
		VPSRLQ(U8(1), tiny, tiny)
		zero = s.zero()
	}
	s.eachBlock(func() {
		for i := range s.steps() {
			x, y, product, size := s.vector(), s.vector(), s.vector(), s.vector()
			VMOVUPD(s.at(a, i), x)
			VMOVUPD(s.at(b, i), y)
			VMULPD(x, y, product)
			VMOVUPD(product, s.at(high, i))
			VPSLLQ(U8(1), product, size)
			VFMSUB231PD(x, y, product)
			VMOVUPD(product, s.at(low, i))
			if s == avx512 {
				small, xZero, yZero := K(), K(), K()
				VPCMPUQ(less, tiny, size, small)
				VFPCLASSPDZ(U8(zeros), x, xZero)
				VFPCLASSPDZ(U8(zeros), y, yZero)
				KANDNB(small, xZero, small)
				KANDNB(small, yZero, small)
				found.add(small)
				continue
			}
			VPSRLQ(U8(1), size, size)
			VPCMPGTQ(size, tiny, size)
			VPAND(compared(unequal, x, zero), size, size)
			VPAND(compared(unequal, y, zero), size, size)
			found.add(size)
		}
		for _, p := range []Mem{high, low, a, b} {
			advance(p, 512)
		}
	})
	found.report()
}

package kernel

import "math/bits"

// These list the rows whose values pass a test. rows must have room for all of them, and for Slack.

// stretch is a mask for as many rows as a fast twin does at a time.
type stretch [32]uint64

// list appends the rows that the first so many bits select, counting from first.
func (s *stretch) list(rows []int32, first, bits int) []int32 {
	Rows(rows[len(rows):cap(rows)], s[:bits/64], first)
	return rows[:len(rows)+Count(s[:bits/64])]
}

// SelectWithin passes the values from low to low+width, wrapping around.
func SelectWithin(rows []int32, values []int64, low int64, width uint64) []int32 {
	done := 0
	for rows = rows[:0]; accelerated && len(values)-done >= 64; {
		var mask stretch
		SelectAll(mask[:], 64*len(mask))
		more := fastKeepBetween(mask[:], values[done:], low, low+int64(width))
		rows, done = mask.list(rows, done, more), done+more
	}
	n, rows := len(rows), rows[:len(values)]
	for row := done; row < len(values); row++ {
		_, isOutside := bits.Sub64(width, uint64(values[row]-low), 0)
		rows[n] = int32(row)
		n += 1 - int(isOutside)
	}
	return rows[:n]
}

// SelectMembers passes the values whose distance from least is set in a bitmap. Its last word must be zero.
func SelectMembers(rows []int32, values []int64, bitmap []uint64, least int64) []int32 {
	done := 0
	for rows = rows[:0]; accelerated && len(values)-done >= 64; {
		var mask stretch
		more := fastMembers(mask[:], values[done:], bitmap, least)
		rows, done = mask.list(rows, done, more), done+more
	}
	n, rows, last := len(rows), rows[:len(values)], uint64(len(bitmap)-1)
	for row := done; row < len(values); row++ {
		at := uint64(values[row] - least)
		rows[n] = int32(row)
		n += int(bitmap[min(at/64, last)] >> (at % 64) & 1)
	}
	return rows[:n]
}

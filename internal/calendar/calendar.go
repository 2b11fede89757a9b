// Package calendar does PostgreSQL's arithmetic on days, microseconds and time zones.
//
// Days and microseconds count from 2000-01-01 in the proleptic Gregorian calendar. Years are astronomical: 0 is 1 BC.
package calendar

import (
	"math"
	"time"

	"daybreak/internal/sqltype"
)

// The finite values of each type run from Min up to, but not including, End.
const (
	MinDate      = -2_451_545    // 4714-11-24 BC
	EndDate      = 2_145_031_949 // 5874898-01-01
	MinTimestamp = MinDate * sqltype.MicrosPerDay
	EndTimestamp = 106_751_983 * sqltype.MicrosPerDay // 294277-01-01

	DateInfinity              = math.MaxInt32
	DateNegativeInfinity      = math.MinInt32
	TimestampInfinity         = math.MaxInt64
	TimestampNegativeInfinity = math.MinInt64
)

// InRange reports whether a number is a finite timestamp.
func InRange(micros int64) bool { return MinTimestamp <= micros && micros < EndTimestamp }

// IsInfinite reports whether a timestamp is one of the two infinities.
func IsInfinite(micros int64) bool {
	return micros == TimestampInfinity || micros == TimestampNegativeInfinity
}

// Lengths of time, in microseconds.
const (
	Second = 1_000_000
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = sqltype.MicrosPerDay
)

// UnixEpoch is 1970-01-01 as a timestamp.
const UnixEpoch = -10_957 * Day

// The infinite intervals of PostgreSQL 17 and later.
var (
	SpanInfinity         = sqltype.Span{Micros: math.MaxInt64, Days: math.MaxInt32, Months: math.MaxInt32}
	SpanNegativeInfinity = sqltype.Span{Micros: math.MinInt64, Days: math.MinInt32, Months: math.MinInt32}
)

// The calendar repeats every 400 years. Counting each year from March puts its leap day last.
const (
	daysPerCycle = 146_097
	firstOfMarch = 60
)

// Civil returns the date of a day.
func Civil(days int64) (year, month, day int) {
	cycle, rest := floorDivide(days-firstOfMarch, daysPerCycle)
	years := (rest - rest/1460 + rest/36524 - rest/(daysPerCycle-1)) / 365
	rest -= 365*years + years/4 - years/100
	months := (5*rest + 2) / 153
	return int(2000 + 400*cycle + years + months/10), int((months+2)%12 + 1), int(rest - (153*months+2)/5 + 1)
}

// Days is the inverse of Civil. A month or day beyond its range carries over.
func Days(year, month, day int) int64 {
	years, months := floorDivide(int64(year-2000)*12+int64(month-3), 12)
	cycle, years := floorDivide(years, 400)
	return cycle*daysPerCycle + 365*years + years/4 - years/100 + (153*months+2)/5 + int64(day-1) + firstOfMarch
}

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month int) int { return int(Days(year, month+1, 1) - Days(year, month, 1)) }

// Split returns a timestamp's day, and the microseconds since that day began.
func Split(micros int64) (days, timeOfDay int64) { return floorDivide(micros, Day) }

// FromTime returns an instant as a timestamptz.
func FromTime(t time.Time) int64 {
	return (t.Unix()+UnixEpoch/Second)*Second + int64(t.Nanosecond()/1000)
}

// ToTime returns a finite timestamptz as an instant, in UTC.
func ToTime(micros int64) time.Time {
	return time.Unix(micros/Second-UnixEpoch/Second, micros%Second*1000).UTC()
}

func floorDivide(x, by int64) (quotient, remainder int64) {
	quotient, remainder = x/by, x%by
	if remainder < 0 {
		return quotient - 1, remainder + by
	}
	return quotient, remainder
}

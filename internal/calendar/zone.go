package calendar

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // For machines without zone files.

	"daybreak/internal/sqlstate"
)

// Offset returns the seconds by which a zone is ahead of UTC at an instant. A nil zone is UTC.
func Offset(utcMicros int64, zone *time.Location) int {
	if zone == nil || zone == time.UTC {
		return 0
	}
	_, offset := ToTime(utcMicros).In(zone).Zone()
	return offset
}

// ToLocal returns what a zone's clocks show at an instant. The infinities stay as they are.
func ToLocal(utcMicros int64, zone *time.Location) int64 {
	if IsInfinite(utcMicros) {
		return utcMicros
	}
	return utcMicros + int64(Offset(utcMicros, zone))*Second
}

// ToUTC returns the instant at which a zone's clocks show a time. As in PostgreSQL, a time that they skip takes the
// offset from before the change, and one that they repeat takes the offset from after it. The infinities stay.
func ToUTC(localMicros int64, zone *time.Location) int64 {
	if IsInfinite(localMicros) {
		return localMicros
	}
	offset, after := Offset(localMicros-Day, zone), Offset(localMicros+Day, zone)
	if offset != after && Offset(localMicros-int64(after)*Second, zone) == after {
		offset = after
	}
	return localMicros - int64(offset)*Second
}

// Zone resolves a zone as AT TIME ZONE and literals do: an abbreviation, or else what NamedZone takes.
func Zone(name string) (*time.Location, error) {
	if zone, ok := abbreviations[strings.ToUpper(name)]; ok {
		return zone, nil
	}
	return NamedZone(name)
}

// loaded holds the zones of the database that were asked for, by their names in lower case.
var loaded sync.Map

// NamedZone resolves a name of the time zone database, in any letter case, or a POSIX offset such as UTC+3.
func NamedZone(name string) (*time.Location, error) {
	lower := strings.ToLower(name)
	if zone, ok := loaded.Load(lower); ok {
		return zone.(*time.Location), nil
	}
	// Go gives its own meanings to "" and "Local", and takes a name for a path.
	if zoneName.MatchString(lower) && lower != "local" {
		if zone, err := time.LoadLocation(word.ReplaceAllStringFunc(lower, spell)); err == nil {
			loaded.Store(lower, zone)
			return zone, nil
		}
	}
	return posixZone(name)
}

var (
	zoneName = regexp.MustCompile(`^[a-z][\w+-]*(/[a-z][\w+-]*)*$`)
	word     = regexp.MustCompile(`[a-z]+`)
	posix    = regexp.MustCompile(`^(<[^>]*>|[^\d,+<-]*)([+-]?)(\d{1,3})(?::(\d\d?)(?::(\d\d?))?)?([A-Z<].*)?$`)
	// oddWords are those of the database's names that are not simply capitalised.
	oddWords = strings.Fields(`ACT BajaNorte BajaSur CDT CET CHAT CST ComodRivadavia DeNoronha DumontDUrville EDT EET
		EST EasterIsland GB GMT HST IN LHI MDT MET MST McMurdo NSW NZ PDT PRC PST ROC ROK SU UCT US UTC WET au es of`)
)

// spell gives a word of a zone's name the letter case that it has in the database.
func spell(lower string) string {
	for _, odd := range oddWords {
		if strings.EqualFold(odd, lower) {
			return odd
		}
	}
	return strings.ToUpper(lower[:1]) + lower[1:]
}

// posixZone reads a name and an offset, which counts westward.
func posixZone(name string) (*time.Location, error) {
	upper := strings.ToUpper(name)
	if parts := posix.FindStringSubmatch(upper); parts != nil {
		var clock [3]int
		for i := range clock {
			clock[i], _ = strconv.Atoi(cmp.Or(parts[3+i], "0"))
		}
		offset := clock[0]*3600 + clock[1]*60 + clock[2]
		if parts[2] != "-" {
			offset = -offset
		}
		switch {
		case parts[6] != "":
			return nil, sqlstate.Unsupported("the POSIX daylight-saving rule in time zone %q", name).
				WithHint("Name a zone, such as Europe/Paris.")
		case clock[0] < 7*24 && clock[1] < 60 && clock[2] <= 60:
			return time.FixedZone(upper, offset), nil
		}
	}
	return nil, sqlstate.InvalidParameterValue.Errorf("time zone %q not recognized", name)
}

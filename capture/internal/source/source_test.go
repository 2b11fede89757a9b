package source

import (
	"errors"
	"testing"

	"daybreak/internal/sqltype"
)

func TestSnapshotAcrossWraparound(t *testing.T) {
	var s Snapshot
	if err := s.Scan("4294967290:4294967301:4294967290,4294967299"); err != nil {
		t.Fatal(err)
	}
	for xid, want := range map[uint32]bool{4294967289: true, 4294967290: false, 4294967295: true, 3: false, 4: true, 5: false, 900: false} {
		if s.Sees(xid) != want {
			t.Errorf("Sees(%d) is %t", xid, !want)
		}
	}
}

func TestCollationOfLocale(t *testing.T) {
	for _, c := range []struct {
		row  locale
		want sqltype.Collation
	}{
		{locale{"datcollate": "C", "datctype": "C"}, sqltype.C},
		{locale{"collprovider": "c", "collcollate": "POSIX", "collctype": "POSIX"}, sqltype.C},
		{locale{"datlocprovider": "c", "datcollate": "C", "datctype": "en_US.UTF-8"}, sqltype.CodePoint},
		{locale{"datlocprovider": "c", "datcollate": "C.UTF-8", "datlocale": nil}, sqltype.CodePoint},
		{locale{"datlocprovider": "b", "datcollate": "en_US.UTF-8", "datlocale": "C.UTF-8"}, sqltype.CodePoint},
		{locale{"datlocprovider": "b", "datctype": "en_US.UTF-8", "datlocale": "C"}, sqltype.C},
		{locale{"collprovider": "b", "colllocale": "PG_UNICODE_FAST"}, sqltype.CodePoint},
		{locale{"datlocprovider": "c", "datcollate": "sv_SE.utf8"}, "sv-SE"},
		{locale{"collprovider": "c", "collcollate": "de_DE@euro"}, "de-DE"},
		{locale{"datlocprovider": "i", "datcollate": "C", "daticulocale": "fr-CA"}, "fr-CA"},
		{locale{"collprovider": "i", "collcollate": "de@collation=phonebook"}, "de-u-co-phonebk"},
		{locale{"collprovider": "i", "colllocale": "en-u-kn-true"}, "en-u-kn-true"},
		{locale{"collprovider": "i", "colllocale": ""}, "und"},
	} {
		if got := c.row.collation(); got != c.want {
			t.Errorf("%v: got %q, want %q", c.row, got, c.want)
		}
	}
}

func TestSnapshotCountsWhatHasEnded(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          int
	}{
		{"10:10:", "10:10:", 0},
		{"10:10:", "10:13:10,11", 1},
		{"10:13:10,11", "11:13:11", 1},
		{"10:13:10,11", "14:16:14", 4},
		{"4294967295:4294967295:", "4294967300:4294967300:", 5},
	} {
		var before, after Snapshot
		if err := errors.Join(before.Scan(c.before), after.Scan(c.after)); err != nil {
			t.Fatal(err)
		}
		if got := after.EndedSince(&before); got != c.want {
			t.Errorf("from %s to %s: got %d, want %d", c.before, c.after, got, c.want)
		}
	}
}

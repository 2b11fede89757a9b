package digest

import "testing"

func TestStoredNamesStay(t *testing.T) {
	if got := Hex("orders") + " " + Hex("series", uint64(7), []int{2, 0}, true); got != "32ed03a76774710c ee8a05d571f10914" {
		t.Error(got)
	}
}

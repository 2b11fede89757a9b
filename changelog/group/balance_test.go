package group

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestBalanceIsEvenAndMovesTheFewest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		partitions := rapid.IntRange(1, 24).Draw(t, "partitions")
		members := make([]Member, rapid.IntRange(1, 8).Draw(t, "members"))
		for i := range members {
			members[i].Partitions, members[i].IsLeaving = partitions, i > 0 && rapid.IntRange(0, 3).Draw(t, "leaves") == 0
		}
		for p := 1; p <= partitions; p++ {
			if i := rapid.IntRange(-1, len(members)-1).Draw(t, "holder"); i >= 0 {
				members[i].Assigned = append(members[i].Assigned, p)
			}
			if i := rapid.IntRange(-1, len(members)-1).Draw(t, "server"); i >= 0 {
				members[i].Serves = append(members[i].Serves, p)
			}
		}
		shares := Balance(members)
		var sizes, had []int
		kept := 0
		for i, m := range members {
			if m.IsLeaving {
				continue
			}
			sizes, had = append(sizes, len(shares[i])), append(had, len(m.Assigned))
			kept += len(slices.DeleteFunc(slices.Clone(shares[i]), func(p int) bool { return !slices.Contains(m.Assigned, p) }))
		}
		// The most stay put when the largest shares go to those who had most.
		slices.Sort(sizes)
		slices.Sort(had)
		possible, total := 0, 0
		for i := range sizes {
			possible, total = possible+min(sizes[i], had[i]), total+sizes[i]
		}
		dealt := slices.Compact(slices.Sorted(slices.Values(slices.Concat(shares...))))
		if total != partitions || len(dealt) != partitions || len(slices.Concat(shares...)) != partitions || sizes[len(sizes)-1]-sizes[0] > 1 || kept != possible {
			t.Fatalf("%+v get %v, keeping %d of a possible %d", members, shares, kept, possible)
		}
	})
}

func TestBalancePrefersWhatIsLoaded(t *testing.T) {
	for name, c := range map[string]struct {
		members []Member
		want    [][]int
	}{
		"what is still loading is given up first": {
			[]Member{{Claim: Claim{Partitions: 2, Serves: []int{2}}, Assigned: []int{1, 2}}, {}}, [][]int{{2}, {1}}},
		"a partition goes back to the node that was handing it over": {
			[]Member{{Claim: Claim{Partitions: 2}}, {Claim: Claim{Serves: []int{1}}}}, [][]int{{2}, {1}}},
		"partitions that the log no longer has are dropped": {
			[]Member{{Claim: Claim{Partitions: 1, Serves: []int{2}}, Assigned: []int{2}}}, [][]int{{1}}},
		"all are leaving": {
			[]Member{{Claim: Claim{Partitions: 1, IsLeaving: true}, Assigned: []int{1}}}, [][]int{nil}},
	} {
		if got := Balance(c.members); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

package group

import "slices"

// Balance returns the partitions of each member, given in Assigned those that it had before. No member gets two more
// than another, and within that as few as possible move. One that is leaving gets none.
func Balance(members []Member) [][]int {
	shares := make([][]int, len(members))
	var partitions, staying int
	for _, m := range members {
		if !m.IsLeaving {
			partitions, staying = max(partitions, m.Partitions), staying+1
		}
	}
	if staying == 0 {
		return shares
	}
	even, spare := partitions/staying, partitions%staying
	isTaken := make([]bool, partitions+1)
	deal := func(wanted func(Member) []int) {
		for i, m := range members {
			for _, p := range wanted(m) {
				switch has := len(shares[i]); {
				case m.IsLeaving || p < 1 || p > partitions || isTaken[p] || has > even || has == even && spare == 0:
					continue
				case has == even:
					spare--
				}
				shares[i], isTaken[p] = append(shares[i], p), true
			}
		}
	}
	// A member that has too many gives up those that it is still loading.
	deal(func(m Member) []int {
		return slices.DeleteFunc(slices.Clone(m.Assigned), func(p int) bool { return !slices.Contains(m.Serves, p) })
	})
	deal(func(m Member) []int { return m.Assigned })
	deal(func(m Member) []int { return m.Serves })
	all := make([]int, partitions)
	for i := range all {
		all[i] = i + 1
	}
	deal(func(Member) []int { return all })
	for _, share := range shares {
		slices.Sort(share)
	}
	return shares
}

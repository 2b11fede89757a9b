package access

import (
	"maps"
	"net/netip"
	"sync"
	"time"
)

// A network may get a user's password wrong freeFailures times at once, and then once in each failureCost.
const (
	freeFailures = 20
	failureCost  = 3 * time.Second
)

// guesser is who is throttled. Other networks can log in as the user meanwhile, and other users from the network.
type guesser struct {
	user    string
	network netip.Prefix
}

// guesserOf takes a client's address and port. In IPv6 one machine can have all of a /64.
func guesserOf(user, client string) guesser {
	from, _ := netip.ParseAddrPort(client) // All that is no address counts as one network.
	address := from.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return guesser{user, network}
}

// throttle slows the guessing of passwords. Its zero value is ready for use.
type throttle struct {
	mu sync.Mutex
	// paid is when each guesser's failures will have been waited out. Those that have are removed now and then.
	paid  map[guesser]time.Time
	swept time.Time
}

func isInDebt(paid time.Time) bool { return time.Until(paid) > (freeFailures-1)*failureCost }

// holds reports whether a guesser has no attempt left for now.
func (t *throttle) holds(g guesser) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return isInDebt(t.paid[g])
}

// admits decides an attempt once its password has been checked, so that many at once gain nothing.
func (t *throttle) admits(g guesser, isRight bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, paid := time.Now(), t.paid[g]
	if isHeld := isInDebt(paid); isHeld || isRight {
		return !isHeld
	}
	if t.paid == nil {
		t.paid = map[guesser]time.Time{}
	} else if now.Sub(t.swept) > time.Minute {
		maps.DeleteFunc(t.paid, func(_ guesser, paid time.Time) bool { return paid.Before(now) })
		t.swept = now
	}
	if paid.Before(now) {
		paid = now
	}
	t.paid[g] = paid.Add(failureCost)
	return false
}

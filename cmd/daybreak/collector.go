package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// tendMemory keeps the process's size close to that of its data, unless GOGC says how to collect.
func tendMemory() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
		go releaseAtRest()
	}
}

func measureBytes(name string) uint64 {
	sample := []metrics.Sample{{Name: name + ":bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// paceCollector keeps garbage in proportion to the work of collecting it. By default the heap may double between
// collections, though the tables, which are most of it, have no pointers and cost a collection next to nothing.
func paceCollector() {
	const leastGarbage = 48 << 20
	live := measureBytes("/gc/heap/live")
	garbage := leastGarbage + live/32 + 2*measureBytes("/gc/scan/heap")
	debug.SetGCPercent(int(100 * garbage / max(live, leastGarbage/8)))
	// The next collection finds this unreachable.
	runtime.AddCleanup(new([64]byte), func(struct{}) { paceCollector() }, struct{}{})
}

// releaseAtRest gives memory back once a burst of work is over, such as a copy, a large query or the loading of the
// parser. The runtime would take minutes.
func releaseAtRest() {
	const burst, calm = 16 << 20, 2 << 20
	var settled, last uint64
	for range time.Tick(500 * time.Millisecond) {
		allocated := measureBytes("/gc/heap/allocs")
		if allocated-last < calm && allocated-settled > burst {
			debug.FreeOSMemory()
			settled = allocated
		}
		last = allocated
	}
}

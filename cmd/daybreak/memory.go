package main

import (
	"cmp"
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

type memoryFlags struct {
	MemoryLimit byteSize `placeholder:"SIZE" help:"The aggregator's memory, such as 16GiB. Tables, queries and views that would not fit are refused. Default: the machine's or the container's."`
}

// limitMemory returns the limit, and gives most of it to the runtime, by whose limit the aggregator goes.
func (f memoryFlags) limitMemory() byteSize {
	limit := cmp.Or(f.MemoryLimit, machineMemory())
	if limit > 0 {
		debug.SetMemoryLimit(int64(limit / 10 * 9))
	}
	return limit
}

// machineMemory returns the lesser of the machine's memory and its cgroup's limit, or 0 if neither is known.
func machineMemory() (size byteSize) {
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if n, err := provider(); err == nil && n <= math.MaxInt64 && (size == 0 || byteSize(n) < size) {
			size = byteSize(n)
		}
	}
	return size
}

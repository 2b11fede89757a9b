package main

import (
	"time"

	"daybreak/aggregator"
)

// functionFlags are for the functions that are not written in SQL.
type functionFlags struct {
	Modules         string   `placeholder:"DIR" help:"Directory from which CREATE FUNCTION may read WebAssembly modules."`
	Workers         []string `placeholder:"POOL=URL" help:"Workers for remote functions, such as pricing=grpc://host:8815."`
	FunctionTimeout period   `placeholder:"TIME" help:"How long a WebAssembly or remote function may take for one batch of rows. Default: 10s."`
	FunctionMemory  byteSize `placeholder:"SIZE" help:"The memory of one instance of a WebAssembly module, and the size of a worker's reply. Default: 256MiB."`
}

func (f functionFlags) functionConfig() aggregator.Functions {
	return aggregator.Functions{Modules: f.Modules, Workers: f.Workers, Timeout: time.Duration(f.FunctionTimeout), Memory: int64(f.FunctionMemory)}
}

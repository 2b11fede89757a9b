// Package digest gives short names to values. They are stored, in the log and as the names of tables in ClickHouse,
// so a value's digest must never change.
package digest

import (
	"fmt"

	"github.com/zeebo/xxh3"
)

// Of stands for some strings, numbers and lists of them. Their types count.
func Of(parts ...any) uint64 { return xxh3.Hash(fmt.Appendf(nil, "%#v", parts)) }

// Hex is Of as 16 digits.
func Hex(parts ...any) string { return fmt.Sprintf("%016x", Of(parts...)) }

package memory

import "golang.org/x/sys/unix"

// populate faults all pages in with one call. A large allocation begins at a page, as that demands.
func populate(bytes []byte) bool { return unix.Madvise(bytes, unix.MADV_POPULATE_WRITE) == nil }

package hashtab

import "unsafe"

// Claim writes to each page of new memory that is going to be read first. Linux would otherwise map a shared page of
// zeros for the read, and then interrupt every core to replace it for the write.
func Claim[T any](zeros []T) {
	const pageSize = 4096
	var zero T
	for i := len(zeros) - 1; i > 0; i -= pageSize / int(unsafe.Sizeof(zero)) {
		zeros[i] = zero
	}
	zeros[0] = zero
}

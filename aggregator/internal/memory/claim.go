package memory

import "unsafe"

const pageSize = 4096

// Claim has the system back new memory, without pointers, that is about to be used. Linux would otherwise take a fault
// for each page, or two and an interrupt of every core for one that is read before it is written.
func Claim[T any](zeros []T) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(zeros))), len(zeros)*int(unsafe.Sizeof(zeros[0])))
	if len(bytes) >= 16*pageSize && populate(bytes) {
		return
	}
	for i := 0; len(bytes) > 0 && i < len(bytes)+pageSize-1; i += pageSize {
		bytes[min(i, len(bytes)-1)] = 0
	}
}

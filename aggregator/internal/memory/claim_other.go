//go:build !linux

package memory

func populate([]byte) bool { return false }

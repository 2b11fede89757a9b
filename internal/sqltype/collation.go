package sqltype

import (
	"bytes"
	"sync"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Collation is CodePoint, C, or the BCP 47 tag of a language.
type Collation string

const (
	// CodePoint sorts by code point and knows the case of every letter, as C.UTF-8 does.
	CodePoint Collation = ""
	// C sorts by code point and knows the case of ASCII letters only.
	C Collation = "C"
)

// collators holds a pool for each language, because a collator serves one goroutine at a time.
var collators sync.Map

// IsLinguistic reports whether the order differs from that of the bytes.
func (c Collation) IsLinguistic() bool { return c != CodePoint && c != C }

// Compare orders two strings. As in PostgreSQL's deterministic collations, bytes break a tie.
func (c Collation) Compare(a, b []byte) int {
	if !c.IsLinguistic() {
		return bytes.Compare(a, b)
	}
	collator := c.borrow()
	defer collator.pool.Put(collator)
	if order := collator.Compare(a, b); order != 0 {
		return order
	}
	return bytes.Compare(a, b)
}

// AppendKey appends bytes that are ordered as Compare orders the strings, for a collation that IsLinguistic.
func (c Collation) AppendKey(key, s []byte) []byte {
	collator := c.borrow()
	defer collator.pool.Put(collator)
	collator.keys.Reset()
	return append(append(append(key, collator.Key(&collator.keys, s)...), 0), s...)
}

type collator struct {
	*collate.Collator
	keys collate.Buffer
	pool *sync.Pool
}

func (c Collation) borrow() *collator {
	entry, ok := collators.Load(c)
	if !ok {
		pool := new(sync.Pool)
		pool.New = func() any { return &collator{Collator: collate.New(language.Make(string(c))), pool: pool} }
		entry, _ = collators.LoadOrStore(c, pool)
	}
	return entry.(*sync.Pool).Get().(*collator)
}

package hashtab

import (
	"iter"
	"runtime"
	"sync"

	"daybreak/aggregator/internal/memory"
	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// Multimap maps hashes to row numbers. Adding and removing a row take constant time, however many share its hash.
// The zero value is empty. Any number of goroutines may read it while none writes.
type Multimap struct {
	table
	// Rows with the same hash form a ring, and the table has its head. A page exists once a row of it is in one.
	pages []*[pageRows]link
}

const pageRows = 64

// link is the distance to a row's neighbours, so that the zero value is a ring of one.
type link struct{ next, previous int32 }

// NewMultimap returns an empty map with room for n rows.
func NewMultimap(n int) *Multimap { return &Multimap{table: new(table).grown(n)} }

func (m *Multimap) next(row int32) int32 {
	if page := int(row) / pageRows; page < len(m.pages) && m.pages[page] != nil {
		return row + m.pages[page][row%pageRows].next
	}
	return row
}

func (m *Multimap) link(row int32) *link {
	page := int(row) / pageRows
	if page >= len(m.pages) {
		m.pages = append(m.pages, make([]*[pageRows]link, page+1-len(m.pages))...)
	}
	if m.pages[page] == nil {
		links := new([pageRows]link)
		memory.Claim(links[:])
		m.pages[page] = links
	}
	return &m.pages[page][row%pageRows]
}

func (m *Multimap) connect(row, next int32) {
	m.link(row).next, m.link(next).previous = next-row, row-next
}

// Reserve makes room for n more rows. The work is done aside: readers are locked out only while it is swapped in.
func (m *Multimap) Reserve(n int, readers sync.Locker) {
	if !m.fits(n) {
		m.swap(m.grown(n), readers)
	}
}

// Trim gives up most of the room for more rows.
func (m *Multimap) Trim(readers sync.Locker) {
	if slots := m.used*10/7 + 8; slots < len(m.slots)*7/8 {
		m.swap(m.resized(slots), readers)
	}
}

func (m *Multimap) swap(t table, readers sync.Locker) {
	readers.Lock()
	defer readers.Unlock()
	m.table = t
}

// Expect prepares for work on these hashes.
func (m *Multimap) Expect(hashes []uint64) { runtime.KeepAlive(m.warm(hashes)) }

// ExpectRows prepares for the removal of these rows.
func (m *Multimap) ExpectRows(rows []int32) {
	var touched int32
	for _, row := range rows {
		touched += m.next(m.next(row))
	}
	runtime.KeepAlive(touched)
}

// Add puts a row first among those with its hash.
func (m *Multimap) Add(hash uint64, row int32) {
	m.reserve(1)
	at, head := m.seek(hash, m.home(hash))
	if head == none {
		m.add(at, hash, row)
		return
	}
	m.putBefore(head, row)
	m.set(at, hash, row)
}

func (m *Multimap) putBefore(head, row int32) {
	m.connect(head+m.link(head).previous, row)
	m.connect(row, head)
}

// Remove takes out a row that was added with this hash.
func (m *Multimap) Remove(hash uint64, row int32) {
	at, head := m.seek(hash, m.home(hash))
	next := m.next(row)
	if next == row {
		m.remove(at)
		return
	}
	m.connect(row+m.link(row).previous, next)
	*m.link(row) = link{}
	if head == row {
		m.set(at, hash, next)
	}
}

// Demote puts a row last among those with its hash.
func (m *Multimap) Demote(hash uint64, row int32) {
	if m.next(row) != row {
		m.Remove(hash, row)
		m.putBefore(m.First(hash), row)
	}
}

// First returns the first row that may have this hash, or a negative number.
func (m *Multimap) First(hash uint64) int32 {
	if m.used == 0 {
		return none
	}
	_, head := m.seek(hash, m.home(hash))
	return head
}

// Firsts is First for each hash, reusing a buffer.
func (m *Multimap) Firsts(firsts []int32, hashes []uint64) []int32 {
	if firsts = vec.Resize(firsts, len(hashes)); m.used == 0 {
		kernel.Fill(firsts, none)
		return firsts
	}
	m.glance(firsts, hashes)
	for i, first := range firsts {
		if first == unsure {
			_, firsts[i] = m.seek(hashes[i], m.home(hashes[i])+2)
		}
	}
	return firsts
}

// AreAlone reports whether each of some rows is the only one with its hash. It looks at them all, and so prepares for From.
func (m *Multimap) AreAlone(rows []int32) bool {
	var others int32
	for _, row := range rows {
		others |= m.next(row) ^ row
	}
	return others == 0
}

// From yields the rows that may have a hash, given the first.
func (m *Multimap) From(head int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for row := head; row != none && yield(row); {
			if row = m.next(row); row == head {
				return
			}
		}
	}
}

// Hashes returns the number of different ones.
func (m *Multimap) Hashes() int { return m.used }

// Size returns the bytes that the map takes.
func (m *Multimap) Size() int {
	size := 8 * (len(m.slots) + len(m.pages))
	for _, page := range m.pages {
		if page != nil {
			size += 8 * pageRows
		}
	}
	return size
}

package engine

import (
	"github.com/dustin/go-humanize"

	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// tableRoom is the memory that the source's tables may take, indexes included. The rest is for views, queries and the
// log. Tables are measured by their own sizes, not by the heap's, so that no query can cost one its place.
func (e *Engine) tableRoom() int64 {
	_, taken := e.household.besides(e)
	return max(e.memoryLimit/10*7-taken, 0)
}

// transactionRoom is the memory for changes that await their mark.
func (e *Engine) transactionRoom() int64 { return e.share(e.memoryLimit / 5) }

// weighings is how many times the tables are measured while enough rows arrive to fill half the memory.
const weighings = 64

// grew notes that a table has taken rows. If the tables no longer fit, one that is being replaced fails, or else
// the largest that has grown lately.
func (e *Engine) grew(t *table, rows *vec.Batch) {
	t.hasGrown = true
	e.unweighed += int64(16 * rows.Len)
	for _, v := range rows.Cols {
		e.unweighed += int64(v.Weight())
	}
	if e.unweighed < e.memoryLimit/weighings/2 {
		return
	}
	var total, largest int64
	var culprit frame.TableID
	for id, t := range e.tables {
		size := int64(t.Size())
		if total += size; t.hasGrown && size > largest {
			culprit, largest = id, size
		}
		t.hasGrown = false
	}
	e.household.report(e, total)
	if e.unweighed = 0; total <= e.tableRoom() {
		return
	}
	if old := e.outgoing(); old != 0 {
		e.fail(old, errMadeRoom)
		return
	}
	const remedy = "Raise --memory-limit and restart the aggregator, or leave the table out with --exclude-tables."
	e.fail(culprit, final{sqlstate.OutOfMemory.Errorf("it outgrew the memory limit, at %s of the %s that all tables may take",
		humanize.IBytes(uint64(largest)), humanize.IBytes(uint64(e.tableRoom()))).WithHint("%s", remedy)})
}

// outgoing returns a table that has rows and that a copy under way is to replace, or 0.
func (e *Engine) outgoing() frame.TableID {
	for _, t := range e.tables {
		if old := e.tables[t.shape.Supersedes]; !t.isNamed && t.broken == nil && old != nil && old.broken == nil {
			return t.shape.Supersedes
		}
	}
	return 0
}

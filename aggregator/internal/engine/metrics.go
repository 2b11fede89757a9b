package engine

import (
	"math"

	"daybreak/aggregator/internal/memory"
	"daybreak/internal/monitor"
)

// Measure is a monitor.Source. Unlike a query on the schema daybreak, it never waits.
func (e *Engine) Measure(r monitor.Report) {
	s := e.state.Load()
	r.Flag("aggregator_ready", "Whether every table has been copied, and the log read to its end.", e.Ready())
	r.Flag("aggregator_replay", "Whether it serves one past state, and follows nothing.", e.replay != nil)
	r.Counter("aggregator_changes_total", "Changes applied to the tables, without copies.", e.activity.changes.Load())
	r.Counter("aggregator_copied_rows_total", "Rows taken from copies of tables.", e.activity.copiedRows.Load())
	r.Counter("aggregator_checkpoint_failures_total", "Checkpoints that could not be written.", e.checkpoints.failures.Load())
	r.Gauge("aggregator_memory_bytes", "Memory in use by the process's objects, garbage included.", float64(memory.Heap()))
	if e.memoryLimit < math.MaxInt64 {
		r.Gauge("aggregator_memory_limit_bytes", "The memory near which queries and views are refused.", float64(e.memoryLimit))
	}
	lag, isKnown := s.lag()
	if !isKnown {
		return
	}
	r.Gauge("aggregator_lag_seconds", "Age of the state that queries read.", lag)

	// Every state is reported, so that an alert sees a count fall to zero.
	tables := map[string]int{"live": 0, "copying": 0, "left out": 0, "sink only": 0, "failed": 0}
	for _, row := range s.describeTables() {
		tables[row[2].Text]++
	}
	r.Gauges("aggregator_tables", "Tables of the source, by their state in daybreak.tables.", "state", tables)
	views := map[string]int{viewLive: 0, viewBuilding: 0, viewFailing: 0, viewUnbound: 0, viewGivenUp: 0, viewFrozen: 0}
	for _, v := range s.listViews() {
		views[v.state]++
	}
	r.Gauges("aggregator_views", "Views, by their state in daybreak.views.", "state", views)
}

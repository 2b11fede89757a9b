// Package logtest is the test suite that every back end of the change log passes.
package logtest

import (
	"context"
	"testing"
	"time"

	"daybreak/changelog"
)

// Backend makes room for a new log with some partitions. Each call of open is like another process opening it.
type Backend func(t *testing.T, partitions int) (open func() (changelog.Log, error))

// Run tests a back end, alone and under a writer and followers.
func Run(t *testing.T, backend Backend) {
	for _, test := range []struct {
		name       string
		partitions int
		run        func(*scene)
	}{
		{"RecordsComeBackInOrder", 1, recordsComeBackInOrder},
		{"StreamsAreSeparate", 2, streamsAreSeparate},
		{"AppendersShareAStream", 1, appendersShareAStream},
		{"ReadEnds", 1, readEnds},
		{"RequestsArrive", 1, requestsArrive},
		{"MarksVouch", 1, marksVouch},
		{"MarksVouch/Partitioned", 3, marksVouch},
		{"DeadEpochIsDiscarded", 1, deadEpochIsDiscarded},
		{"DiscardedCopiesAreAbandoned", 1, discardedCopiesAreAbandoned},
		{"PeekDeposesNoOne", 1, peekDeposesNoOne},
		{"DeposedWriterIsIgnored", 1, deposedWriterIsIgnored},
		{"RacingWritersAreToldApart", 1, racingWritersAreToldApart},
		{"RepeatsAreDropped", 1, repeatsAreDropped},
		{"GapIsAnError", 1, gapIsAnError},
		{"ReadersChoosePartitions", 3, readersChoosePartitions},
		{"ReaderOfAllPartitionsHasTheSourcesOrder", 1, readerOfAllPartitionsHasTheSourcesOrder},
		{"LongCopiesArriveBeforeTheirMark", 3, longCopiesArriveBeforeTheirMark},
		{"ShardsCountOnlyWhatIsMarked", 3, shardsCountOnlyWhatIsMarked},
		{"RetentionOvertakesOnePartition", 3, retentionOvertakesOnePartition},
		{"LargeValuesSpanRecords", 1, largeValuesSpanRecords},
		{"OpenWriterReadsOnlyTheTail", 1, openWriterReadsOnlyTheTail},
		{"ReadersResumeAtPositions", 1, readersResumeAtPositions},
		{"SeekFindsTheLastPosition", 1, seekFindsTheLastPosition},
		{"RangesEndAtAnyCommit", 1, rangesEndAtAnyCommit},
		{"RangesEndAmongSchemaChanges", 1, rangesEndAmongSchemaChanges},
		{"SummariesKeepUpWithSlowSyncs", 1, summariesKeepUpWithSlowSyncs},
		{"ChangesPastTheBudgetAreDropped", 1, changesPastTheBudgetAreDropped},
		{"BadEntriesAreRefused", 1, badEntriesAreRefused},
		{"ForeignRecordsAreRefused", 1, foreignRecordsAreRefused},
	} {
		t.Run(test.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			test.run(&scene{T: t, ctx: ctx, connect: backend(t, test.partitions)})
		})
	}
}

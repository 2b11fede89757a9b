package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"daybreak/internal/sqlstate"
)

// A view that calls functions outside (WebAssembly, or workers) must not hold up the writer, and must get over their
// failures by itself. One means serves both: the writer gives it up, and it is built again beside the writer.

// stepBudget is how long the writer waits, in one step, for a view's calls outside. Such views wait side by side.
const stepBudget = time.Second

// renewal is an instance's part in that.
type renewal struct {
	// setbacks counts its forerunners that have failed, since the last that worked.
	setbacks int
	// began is when it was called for, if it has any.
	began time.Time
	// wasLive says that it has been served with rows, and isDue that a successor is on its way.
	wasLive, isDue bool
}

// isLapse reports whether an error comes from a function outside, and so may not come again.
func isLapse(err error) bool {
	lapses := []sqlstate.Code{sqlstate.ExternalRoutineException, sqlstate.ExternalRoutineInvocationException, sqlstate.SystemError}
	return err != nil && slices.Contains(lapses, sqlstate.From(err).Code)
}

// needsSuccessor reports whether a new instance might do better, and none is coming.
func (in *instance) needsSuccessor() bool {
	switch {
	case !in.callsOut || in.isDue:
		return false
	case in.live != nil:
		return isLapse(in.live.Err()) || in.live.IsCluttered()
	default:
		return in.failure != nil && sqlstate.From(in.failure).Code != sqlstate.OutOfMemory
	}
}

// pause is how long to wait before the next attempt: ever longer, up to a minute or the time that the last one took.
func (in *instance) pause() time.Duration {
	// Looking for workers harms nobody.
	if in.setbacks == 0 || in.failure != nil && sqlstate.From(in.failure).Code == sqlstate.SystemError {
		return time.Second
	}
	return max(min(time.Second<<min(in.setbacks, 10), time.Minute), time.Since(in.began))
}

// renew sees to the successors of the instances that are being served.
//
// One that has just been given up is replaced at once, since it may only have had many changes, and readers wait for
// the outcome. Later attempts are made in a trial while readers are told of the failure.
func (vs *views) renew(ctx context.Context) {
	if vs.successors != nil && vs.mayServe(vs.successors.layout) {
		delete(vs.trials, vs.successors)
		vs.successors = nil
		vs.rearrange()
	}
	for in := range vs.served.instances {
		switch in.wasLive = in.wasLive || in.live != nil; {
		case in.wasLive && isLapse(in.failure):
			vs.succeed(in, vs.rearrange)
		case !in.needsSuccessor():
			if in.live != nil && !in.isDue {
				in.setbacks = 0
			}
		default:
			in.isDue = true
			time.AfterFunc(in.pause(), func() { _ = vs.ask(ctx, func() { vs.retry(in) }) }) // It fails only when the writer has stopped.
		}
	}
}

func (vs *views) retry(in *instance) {
	if in.isDue = false; !vs.served.instances[in] || !in.needsSuccessor() {
		return
	}
	vs.succeed(in, func() {
		delete(vs.trials, vs.successors)
		vs.successors = &trial{layout: vs.arrange(vs.served.schema)}
		vs.trials[vs.successors] = true
	})
}

// succeed has a new layout, which arrange makes, get a new instance in place of one.
func (vs *views) succeed(in *instance, arrange func()) {
	in.isDue = true
	vs.revive(in)
	vs.forget(in)
	if arrange(); vs.bySignature[in.signature] != nil {
		vs.bySignature[in.signature].renewal = renewal{setbacks: in.setbacks + 1, began: time.Now()}
	}
}

// stepOutside starts the step of those of some views that call outside. It returns the others, and what to wait for.
func stepOutside(ctx context.Context, due []*instance, now int64) (others []*instance, wait func()) {
	callsOut := func(in *instance) bool { return in.callsOut }
	if !slices.ContainsFunc(due, callsOut) {
		return due, func() {}
	}
	var steps sync.WaitGroup
	for _, in := range due {
		if in.callsOut {
			steps.Go(func() { in.live.Step(ctx, now) })
		}
	}
	return slices.DeleteFunc(slices.Clone(due), callsOut), steps.Wait
}

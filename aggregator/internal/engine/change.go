package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"daybreak/aggregator/internal/catalog"
	"daybreak/changelog"
	"daybreak/internal/sqlstate"
)

// change alters the views, and returns a state that shows it. edit says how, given the newest state, and is asked again
// whenever someone else's change comes first.
//
// New views are built in a trial before their record is written. So a change that fails, is cancelled or is killed
// leaves nothing behind, and once the record is read back its views are there at once.
func (e *Engine) change(ctx context.Context, edit func(*State) (definition, error)) (*State, error) {
	_, made, err := e.log.Definitions().Bounds(ctx) // The statement may name what another engine has just defined.
	if err != nil {
		return nil, err
	}
	t := new(trial)
	defer func() {
		// The client need not wait for the writer. The errand fails only when that has stopped.
		go func() { _ = e.views.ask(context.WithoutCancel(ctx), func() { delete(e.views.trials, t) }) }()
	}()
	for {
		s, err := e.await(ctx, func(s *State) bool { return s.catalog.Known() && s.definitions >= made })
		if err != nil {
			return nil, err
		}
		d, err := edit(s)
		if err != nil || d.isEmpty() {
			return s, err
		}
		if err := checkLinks(ctx, d); err != nil {
			return nil, err
		}
		d.Version, d.ID, d.Revision = definitionVersion, rand.Text(), s.views.schema.revision
		if len(d.PutFunctions) > 0 || slices.ContainsFunc(d.Put, func(c *creation) bool { return c.isDraft }) {
			if d, err = e.try(ctx, t, s.views.schema, d); err != nil {
				return nil, err
			}
		}
		if err := e.storeModules(ctx, d); err != nil {
			return nil, err
		}
		if s, err = e.submit(ctx, d); s != nil || err != nil {
			return s, err
		}
	}
}

// trial is a layout that is built to see whether it can be. It is the writer's.
type trial struct {
	layout *layout
	// functions are the new ones.
	functions []*catalog.Function
	// verdict takes the outcome, and is nil after that.
	verdict chan verdict
}

type verdict struct {
	layout *layout
	// results has the Result of each new function.
	results []string
	err     error
}

// viewError is why a change would leave a view unreadable.
type viewError struct {
	view catalog.Name
	error
}

func (e viewError) Unwrap() error { return e.error }

// try builds a schema as a change would leave it, and returns the change with what only binding could tell filled in.
func (e *Engine) try(ctx context.Context, t *trial, s *schema, d definition) (definition, error) {
	vs, outcome, next := e.views, make(chan verdict, 1), s.after(d)
	if err := vs.ask(ctx, func() {
		t.layout, t.functions, t.verdict, vs.trials[t] = vs.arrange(next), d.PutFunctions, outcome, true
	}); err != nil {
		return definition{}, err
	}
	if err := e.loadTrial(ctx, t); err != nil {
		return definition{}, err
	}
	v, err := receive(ctx, e, outcome)
	if err = cmp.Or(err, v.err); err != nil {
		return definition{}, err
	}
	final := d
	final.Put, final.PutFunctions = nil, nil
	for _, draft := range d.Put {
		c, bound := *draft, v.layout.views[viewKey{name: draft.Name}]
		if c.isDraft {
			for _, name := range bound.named {
				c.Reads = append(c.Reads, reference{name, name})
			}
			for _, f := range bound.calls {
				c.Calls = append(c.Calls, f.Signature())
			}
		}
		final.Put = append(final.Put, &c)
	}
	for i, draft := range d.PutFunctions {
		f := *draft
		f.Result = v.results[i]
		final.PutFunctions = append(final.PutFunctions, &f)
	}
	return final, nil
}

func receive[T any](ctx context.Context, e *Engine, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-ctx.Done():
		return value, ctx.Err()
	case <-e.stopped:
		return value, errStopped
	}
}

// judge gives a trial its verdict once all that it changes is built, or as soon as some of that fails.
func (vs *views) judge(t *trial) {
	if t.verdict == nil {
		return
	}
	results, failure := t.checkFunctions(vs.served.schema)
	isWaiting := isNotReady(failure)
	if isWaiting {
		failure = nil
	}
	blamed := failure
	for _, c := range t.layout.schema.sorted() {
		v, was := t.layout.views[viewKey{name: c.Name}], vs.served.views[viewKey{name: c.Name}]
		// What was failing before is no fault of this change.
		if !c.isDraft && (was == nil || was.creation != c || was.instance == v.instance || was.problem() != nil) {
			continue
		}
		switch err := v.problem(); {
		case isNotReady(err) || err == nil && v.instance.live == nil:
			isWaiting = true
		case err != nil && (failure == nil || !v.readsFailing()):
			failure = viewError{c.Name, err}
		}
	}
	if failure = cmp.Or(blamed, failure); failure != nil {
		delete(vs.trials, t)
	} else if isWaiting {
		return
	}
	t.verdict <- verdict{t.layout, results, failure}
	t.verdict = nil
}

// problem is for the writer. It returns why the view has no rows, unless that is only because it is being built.
func (v *view) problem() error {
	if v.instance != nil {
		return v.instance.failure
	}
	return v.unbound
}

// readsFailing reports whether the view's problem is another's.
func (v *view) readsFailing() bool {
	for _, found := range v.found {
		if found.problem() != nil {
			return true
		}
	}
	return false
}

// commitGrace is how long a statement that is cancelled too late still waits to learn that it has taken effect.
const commitGrace = 5 * time.Second

// submit appends a record to the log, and waits until the writer has read it back. The state is nil if it was void.
func (e *Engine) submit(ctx context.Context, d definition) (*State, error) {
	record, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	if len(record) > changelog.MaxRecord {
		return nil, sqlstate.ProgramLimitExceeded.Errorf("the definitions that change at once can have at most %d bytes", changelog.MaxRecord)
	}
	select {
	case e.views.submitting <- struct{}{}:
		defer func() { <-e.views.submitting }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil || e.state.Load().views.schema.revision != d.Revision {
		return nil, ctx.Err()
	}
	committing, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(commitGrace, giveUp) })()
	s, err := e.commitRecord(committing, d.ID, record)
	if errors.Is(err, context.Canceled) {
		err = sqlstate.StatementCompletionUnknown.Errorf("the statement was cancelled while it was being written to the log").
			WithHint("It may yet take effect. See daybreak.views.")
	}
	return s, err
}

func (e *Engine) commitRecord(ctx context.Context, id string, record []byte) (*State, error) {
	outcome := make(chan *State, 1)
	e.outcomes.Store(id, outcome)
	defer e.outcomes.Delete(id)
	if err := e.log.Definitions().Append(ctx, record); err != nil {
		return nil, err
	}
	if err := e.log.Definitions().Sync(ctx); err != nil {
		return nil, err
	}
	return receive(ctx, e, outcome)
}

// define is the writer's part of submit, and how it learns of other engines' changes.
func (vs *views) define(d definition) {
	isApplied := vs.record(d)
	if isApplied {
		vs.next = vs.arrange(vs.schema)
	}
	if outcome, ok := vs.engine.outcomes.LoadAndDelete(d.ID); ok {
		vs.outcomes = append(vs.outcomes, func(s *State) {
			if !isApplied {
				s = nil
			}
			outcome.(chan *State) <- s
		})
	}
}

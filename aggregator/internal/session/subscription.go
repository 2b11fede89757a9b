package session

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/copyout"
	"daybreak/aggregator/internal/feed"
	"daybreak/internal/frame"
	"daybreak/internal/point"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Subscription sends a view's rows and then its changes, until it fails or ctx ends. It runs on its session's goroutine.
type Subscription func(ctx context.Context, out feed.Output) error

var errSubscriptionForm = sqlstate.Unsupported("this use of changes()").
	WithHint("Send COPY (SELECT * FROM changes('view')) TO STDOUT, with an LSN as a second argument to resume, or GET /api/changes/view.")

// Subscribe starts a subscription to the view that a text names as SQL would. after is "", or the LSN to resume from.
func (s *Session) Subscribe(ctx context.Context, view, after string) (_ *Result, err error) {
	defer s.service.guard(ctx, &err)
	name, err := parseName(view)
	if err != nil {
		return nil, err
	}
	if s.pinned != nil || s.current.scope.AsOf.Kind != point.None {
		return nil, sqlstate.Unsupported("a subscription in a session that reads an earlier state")
	}
	e := s.service.engine
	subscriber := feed.Subscriber{Warn: func(w *sqlstate.Error) { s.notify(Warning, w) }, Check: func() error { return s.checkAge(e.Newest().Staleness()) }}
	if after != "" {
		lsn, err := s.Decode(sqltype.LSN.Type(), []byte(after), false)
		if err != nil {
			return nil, err
		}
		subscriber.After = new(frame.LSN(lsn.LSN()))
	}
	if s.current.strict {
		if err := e.Barrier(ctx); err != nil {
			return nil, err
		}
	}
	if subscriber.View, err = e.FindView(ctx, name, s.current.scope); err != nil {
		return nil, err
	}
	subscriber.Censor = e.Censor(subscriber.View, s.current.scope)
	result := &Result{Columns: feed.Columns(subscriber.View.Columns), HasRows: true}
	result.rows = func(context.Context, func(*vec.Batch) error) error { return errSubscriptionForm }
	result.Subscription = func(ctx context.Context, out feed.Output) (err error) {
		defer s.service.guard(ctx, &err)
		subscriber.Output = out
		if err = s.service.feeds.Run(ctx, subscriber); errors.Is(err, catalog.ErrNotReady) {
			return sqlstate.ObjectNotInPrerequisiteState.Errorf("materialized view %q is being built again", name).WithHint("Try again.")
		}
		return subscriber.Censor(err)
	}
	return result, nil
}

// callsChanges returns the call if a statement selects from changes(), or copies such a query.
func callsChanges(node *pg.Node) *pg.FuncCall {
	if c := node.GetCopyStmt(); c != nil {
		node = c.Query
	}
	for _, from := range node.GetSelectStmt().GetFromClause() {
		for _, function := range from.GetRangeFunction().GetFunctions() {
			if call := function.GetList().Items[0].GetFuncCall(); len(call.GetFuncname()) == 1 && call.Funcname[0].GetString_().Sval == "changes" {
				return call
			}
		}
	}
	return nil
}

func (s *Session) copyChanges(ctx context.Context, node *pg.Node) (*Result, error) {
	stmt, call := node.GetCopyStmt(), callsChanges(node)
	if stmt == nil || stmt.Filename != "" || !selectsAll(stmt.Query.GetSelectStmt()) || len(call.Args) == 0 || len(call.Args) > 2 {
		return nil, errSubscriptionForm
	}
	var args [2]string
	for i, arg := range call.Args {
		if cast := arg.GetTypeCast(); cast != nil {
			arg = cast.Arg
		}
		if arg.GetAConst().GetSval() == nil && (i == 0 || !arg.GetAConst().GetIsnull()) {
			return nil, errSubscriptionForm
		}
		args[i] = arg.GetAConst().GetSval().GetSval()
	}
	options, err := copyout.Parse(stmt.Options)
	if err != nil {
		return nil, err
	}
	result, err := s.Subscribe(ctx, args[0], args[1])
	if err == nil {
		result.Copy = &options
	}
	return result, err
}

// selectsAll reports whether a query is SELECT * FROM one function, and no more.
func selectsAll(stmt *pg.SelectStmt) bool {
	if len(stmt.TargetList) != 1 || len(stmt.FromClause) != 1 {
		return false
	}
	fields, from := stmt.TargetList[0].GetResTarget().Val.GetColumnRef().GetFields(), stmt.FromClause[0].GetRangeFunction()
	bare := &pg.SelectStmt{TargetList: stmt.TargetList, FromClause: stmt.FromClause, Op: pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT}
	return len(fields) == 1 && fields[0].GetAStar() != nil && proto.Equal(stmt, bare) && proto.Equal(from, &pg.RangeFunction{Functions: from.Functions[:1]})
}

var qualifiedName = regexp.MustCompile(`^\s*(?:(?:"((?:[^"]|"")+)"|([^".\s]+))\.)?(?:"((?:[^"]|"")+)"|([^".\s]+))\s*$`)

func parseName(text string) (catalog.Name, error) {
	parts := qualifiedName.FindStringSubmatch(text)
	if parts == nil {
		return catalog.Name{}, sqlstate.SyntaxError.Errorf("invalid name syntax: %q", text).WithHint(`Write it as in SQL: view, schema.view or "My View".`)
	}
	return catalog.Name{Schema: identifier(parts[1], parts[2]), Relation: identifier(parts[3], parts[4])}, nil
}

// identifier returns the name that is meant by what stood in quotes, or else by what stood alone.
func identifier(quoted, plain string) string {
	return cmp.Or(strings.ReplaceAll(quoted, `""`, `"`), strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, plain))
}

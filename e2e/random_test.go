package e2e

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"daybreak/e2e/randomcase"
	"daybreak/e2e/rig"
)

var (
	seeds   = flag.Uint64("seeds", 2, "how many schemas TestRandomQueries tries, from -seed up")
	cases   = flag.Int("cases", 6, "how many cases TestRandomQueries runs on each schema")
	perCase = flag.Int("queries", 100, "how many queries a random case has")
	steps   = flag.Int("steps", 5, "how many rounds of changes a random case has")
)

// TestRandomQueries finds view = ad-hoc query = PostgreSQL after every step of random cases.
func TestRandomQueries(t *testing.T) {
	showsLittle := func(n randomcase.Tally) bool {
		return n.WithRows < 2*(n.Empty+n.Errors) || n.Changed < n.Queries/2 || n.Unjudged > n.Queries/10 || n.Reused < n.Reports/5
	}
	judgeRandomCases(t, *cases, showsLittle, func(t *testing.T, schema *randomcase.Schema, _ uint64) *randomcase.Judge {
		p := newPipeline(t)
		judge, err := randomcase.NewJudge(patience(t), p, connect(t, p.Source), schema)
		must(t, err)
		return judge
	})
}

// TestShardedRandomQueries finds the same on a cluster, which may refuse a query but never answer it otherwise.
func TestShardedRandomQueries(t *testing.T) {
	showsLittle := func(n randomcase.Tally) bool {
		return n.WithRows < n.Empty+n.Errors || n.Changed < n.Queries/3 || n.Queries < n.Refused/2 || n.Unviewed > n.Queries/2
	}
	judgeRandomCases(t, max(*cases/3, 1), showsLittle, func(t *testing.T, schema *randomcase.Schema, seed uint64) *randomcase.Judge {
		// The table p has no key, so any of its columns will do, NULLs and all.
		p := newShardedPipeline(t, []string{"large=id,p=id,q=id,r=id", "large=id,q=id", "p=i2", "p=t", "p=price,r=id"}[seed%5], 3)
		judge, err := randomcase.NewJudge(patience(t), p, connect(t, p.Source), schema)
		must(t, err)
		addr, _ := startShards(t, p)[0].Addrs()
		judge.AskNode(connect(t, rig.URL(addr, rig.Latest)))
		return judge
	})
}

func judgeRandomCases(t *testing.T, cases int, showsLittle func(randomcase.Tally) bool, newJudge func(t *testing.T, schema *randomcase.Schema, seed uint64) *randomcase.Judge) {
	var mu sync.Mutex
	var total randomcase.Tally
	distinct := map[string]bool{}
	t.Cleanup(func() {
		t.Logf("%d distinct queries: %+v", len(distinct), total)
		if showsLittle(total) {
			t.Error("the cases show little: too few answers have rows, change, come from a view, or come at all")
		}
	})
	for n := *seed; n < *seed+*seeds; n++ {
		t.Run(fmt.Sprint("seed=", n), func(t *testing.T) {
			t.Parallel()
			schema := randomcase.NewSchema(n)
			judge := newJudge(t, schema, n)
			for i := range cases {
				c := schema.Case(i, *perCase, *steps)
				outcome, err := judge.Run(patience(t), c)
				if err != nil {
					t.Fatalf("%s: %v", keepCase(t, c), err)
				}
				t.Logf("case %d: %+v", i, outcome.Tally)
				mu.Lock()
				total.Add(outcome.Tally)
				for _, query := range outcome.Judged {
					distinct[query] = true
				}
				mu.Unlock()
				if len(outcome.Failures) > 0 {
					failure, err := judge.Shrink(patience(t), outcome.Failures[0])
					t.Errorf("case %d has %d failures, such as %s: %v", i, len(outcome.Failures), keepCase(t, failure.Case), failure.Difference)
					must(t, err)
				}
			}
		})
	}
}

// keepCase writes a case to a file that outlives the test, and returns its path.
func keepCase(t *testing.T, c randomcase.Case) string {
	file, err := os.CreateTemp("", "daybreak-random-*.sql")
	must(t, err)
	defer file.Close()
	_, err = file.WriteString(c.String())
	must(t, err)
	return file.Name()
}

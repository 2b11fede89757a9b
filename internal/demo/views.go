package demo

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Views has the statements that define the demo's views, each after those that it reads.
//
//go:embed views.sql
var Views string

var repeatable = strings.NewReplacer("create materialized view", "create materialized view if not exists", "create function", "create or replace function")

// DefineViews creates those of the Views that daybreak lacks.
func DefineViews(ctx context.Context, daybreak *pgx.Conn) error {
	for statement := range strings.SplitSeq(repeatable.Replace(Views), "\n\n") {
		if _, err := daybreak.Exec(ctx, statement); err != nil {
			return fmt.Errorf("define the demo's views: %w", err)
		}
	}
	return nil
}

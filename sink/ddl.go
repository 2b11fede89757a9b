package sink

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"daybreak/internal/digest"
)

// The tables that hold rows have this prefix. Users query the views over them.
const storedPrefix = "_daybreak_"

var (
	storedName = regexp.MustCompile(storedPrefix + `[0-9a-f]{16}`)
	plain      = regexp.MustCompile(`\w`)
)

var (
	nameEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`")
	textEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

func quoteName(name string) string { return "`" + nameEscaper.Replace(name) + "`" }
func quoteText(text string) string { return "'" + textEscaper.Replace(text) + "'" }

func (t target) qualified(name string) string { return quoteName(t.database) + "." + quoteName(name) }

// isTooLong reports whether ClickHouse would refuse a name. It makes a file's of that and the database's, with three
// characters for each byte that is not an ASCII letter, digit or underscore.
func (t target) isTooLong(name string) bool {
	const longest = 213
	both := t.database + name
	return len(both)+2*len(plain.ReplaceAllString(both, "")) > longest
}

func (t target) onCluster() string {
	if t.cluster == "" {
		return ""
	}
	return " ON CLUSTER " + quoteText(t.cluster)
}

// define returns the start of a statement that creates, alters or drops something.
func (t target) define(verb, name string) string {
	return verb + " " + t.qualified(name) + t.onCluster() + " "
}

// signature begins the comment of all that daybreak makes. It depends on the name, because a user's own copy of a
// table inherits the comment.
func signature(name string) string { return "Made by daybreak: " + digest.Hex(name) }

func (t target) engine() string {
	if t.replicated {
		return "ReplicatedReplacingMergeTree"
	}
	return "ReplacingMergeTree"
}

// createTable returns the statement for a table that keeps the row with the highest _version under each sorting key.
// Its inserts and merges are synced, or a power cut could leave the progress ahead of the rows. A part that is not wide
// has few files to sync.
func (t target) createTable(name string, columns, order []string) string {
	return t.define("CREATE TABLE IF NOT EXISTS", name) + fmt.Sprintf("(%s) ENGINE = %s(_version) ORDER BY (%s) "+
		"SETTINGS allow_nullable_key = 1, min_bytes_for_wide_part = 134217728, "+
		"fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1 COMMENT %s",
		strings.Join(columns, ", "), t.engine(), strings.Join(order, ", "), quoteText(signature(name)))
}

// object is a table or view in the database.
type object struct {
	isOurs, isView bool
	// comment and definition are a view's.
	comment, definition string
}

// objects lists the database.
func (s *server) objects(ctx context.Context) (map[string]object, error) {
	rows, err := s.texts(ctx, 4, "SELECT name, engine, comment, if(engine = 'View', create_table_query, '') FROM system.tables WHERE database = "+quoteText(s.database))
	objects := map[string]object{}
	for _, row := range rows {
		objects[row[0]] = object{isOurs: strings.HasPrefix(row[2], signature(row[0])), isView: row[1] == "View", comment: row[2], definition: row[3]}
	}
	return objects, err
}

// putView makes or replaces a view, unless it is already so. The caller has checked that the name is not a user's.
func (s *server) putView(ctx context.Context, existing map[string]object, name, query string) error {
	verb, comment := "CREATE VIEW", signature(name)+" "+digest.Hex(query)
	if old, exists := existing[name]; old.comment == comment {
		return nil
	} else if exists {
		verb = "CREATE OR REPLACE VIEW"
	}
	return s.exec(ctx, s.define(verb, name)+"AS ("+query+") COMMENT "+quoteText(comment))
}

func (s *server) drop(ctx context.Context, name string) error {
	return s.exec(ctx, s.define("DROP TABLE IF EXISTS", name)+"SETTINGS max_table_size_to_drop = 0")
}

package postgresstore

import (
	"context"
	"database/sql"
	"reflect"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

// dialect is a sqlstore.Querier for PostgreSQL. It numbers the placeholders, and
// sends text as bytes, since a text column takes neither NUL nor invalid UTF-8.
type dialect struct{ sqlstore.Querier }

func (d dialect) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return d.Querier.ExecContext(ctx, numbered(query), asBytes(args)...)
}

func (d dialect) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return d.Querier.QueryContext(ctx, numbered(query), asBytes(args)...)
}

func (d dialect) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return d.Querier.QueryRowContext(ctx, numbered(query), asBytes(args)...)
}

func numbered(query string) string {
	var text strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			text.WriteByte('$')
			text.WriteString(strconv.Itoa(i))
		}
		text.WriteString(part)
	}
	return text.String()
}

func asBytes(args []any) []any {
	converted := make([]any, len(args))
	for i, arg := range args {
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			arg = []byte(value.String())
		}
		converted[i] = arg
	}
	return converted
}

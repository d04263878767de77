package postgresstore

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

// copyFrom fills the new tables, within the writer's transaction.
func (d *database) copyFrom(ctx context.Context, source sqlstore.Source) error {
	return d.writer.Raw(func(raw any) error {
		own, ok := raw.(*stdlib.Conn)
		if !ok {
			return fmt.Errorf("the connection is a %T", raw)
		}
		listed, _ := own.Conn().Query(ctx, `SELECT table_name::TEXT, array_agg(column_name::TEXT ORDER BY ordinal_position),
			array_agg(data_type::TEXT ORDER BY ordinal_position), bool_or(is_identity = 'YES')
			FROM information_schema.columns WHERE table_schema = 'deskhand' AND table_name != 'store' GROUP BY 1`) // The rows report its error.
		tables, err := pgx.CollectRows(listed, pgx.RowToStructByPos[table])
		if err != nil {
			return err
		}
		for _, t := range tables {
			if err := source.Table(ctx, t.Name, t.Columns, func(rows *sql.Rows) error { return t.fill(ctx, own.Conn(), rows) }); err != nil {
				return fmt.Errorf("copy the table %s: %w", t.Name, err)
			}
		}
		return nil
	})
}

type table struct {
	Name           string
	Columns, Types []string
	Numbered       bool // it has an id that the server gives
}

func (t table) fill(ctx context.Context, conn *pgx.Conn, rows *sql.Rows) error {
	_, err := conn.CopyFrom(ctx, pgx.Identifier{t.Name}, t.Columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		return t.scan(rows)
	}))
	if err == nil && t.Numbered {
		_, err = conn.Exec(ctx, fmt.Sprintf("SELECT setval(pg_get_serial_sequence('%[1]s', 'id'), max(id)) FROM %[1]s", t.Name))
	}
	return err
}

// scan reads a row as the table's types.
func (t table) scan(rows *sql.Rows) ([]any, error) {
	values, into := make([]any, len(t.Types)), make([]any, len(t.Types))
	for i := range values {
		into[i] = &values[i]
	}
	err := rows.Scan(into...)
	for i, value := range values {
		if number, ok := value.(int64); ok && strings.EqualFold(t.Types[i], "boolean") {
			values[i] = number != 0
		}
	}
	return asBytes(values), err
}

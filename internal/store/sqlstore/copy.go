package sqlstore

import (
	"context"
	"database/sql"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/store"
)

// Source is a Store that is being copied to another database.
type Source struct{ store *Store }

// SourceOf reports false for a store that is not in SQL.
func SourceOf(s store.Store) (Source, bool) {
	embeds, ok := s.(interface{ source() Source })
	if !ok {
		return Source{}, false
	}
	return embeds.source(), true
}

func (s *Store) source() Source { return Source{s} }

// Secret is the one under which the rows were hashed and encrypted.
func (s Source) Secret() []byte { return s.store.secret }

// Table hands use these columns of every row of a table.
func (s Source) Table(ctx context.Context, name string, columns []string, use func(*sql.Rows) error) error {
	return s.store.read(ctx, func(ctx context.Context, q Querier) error {
		rows, err := q.QueryContext(ctx, "SELECT "+strings.Join(columns, ", ")+" FROM "+name)
		if err != nil {
			return err
		}
		defer rows.Close()
		if err := use(rows); err != nil {
			return err
		}
		return rows.Err()
	})
}

package sqlitestore

import (
	"context"
	"database/sql"
	"sync"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

// prepared is a sqlstore.Querier that keeps its statements, since parsing one
// costs more than running it. The store has a fixed number of them.
type prepared struct {
	on interface {
		sqlstore.Querier
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	mu         sync.Mutex
	statements map[string]*sql.Stmt
}

func (p *prepared) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	p.mu.Lock()
	statement := p.statements[query]
	p.mu.Unlock()
	if statement != nil {
		return statement, nil
	}
	statement, err := p.on.PrepareContext(ctx, query) // It may wait for a connection, so the lock is not held.
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if first := p.statements[query]; first != nil {
		return first, statement.Close()
	}
	if p.statements == nil {
		p.statements = map[string]*sql.Stmt{}
	}
	p.statements[query] = statement
	return statement, nil
}

func (p *prepared) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

func (p *prepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

func (p *prepared) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return p.on.QueryRowContext(ctx, query, args...) // Only package sql can put an error in a Row.
	}
	return statement.QueryRowContext(ctx, args...)
}

func (p *prepared) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, statement := range p.statements {
		_ = statement.Close() // Its connection is closed next.
	}
}

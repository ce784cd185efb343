package verify

import (
	"database/sql"
	"slices"

	"github.com/duckdb/duckdb-go/v2"
)

// helper is a function that the dialect's SQL calls and DuckDB lacks. It is written on Go's libraries, never on the engine.
type helper struct {
	name  string
	takes []duckdb.Type
	gives duckdb.Type
	run   duckdb.RowExecutorFn // gets no nulls
}

var helpers = [][]helper{
	hashHelpers, xmlHelpers, floatHelpers,
}

type registered struct {
	config duckdb.ScalarFuncConfig
	run    duckdb.RowExecutorFn
}

func (r *registered) Config() duckdb.ScalarFuncConfig { return r.config }

func (r *registered) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: r.run}
}

func (h helper) register(conn *sql.Conn) (err error) {
	r := &registered{run: h.run}
	if r.config.ResultTypeInfo, err = duckdb.NewTypeInfo(h.gives); err != nil {
		return err
	}
	for _, t := range h.takes {
		info, err := duckdb.NewTypeInfo(t)
		if err != nil {
			return err
		}
		r.config.InputTypeInfos = append(r.config.InputTypeInfos, info)
	}
	return duckdb.RegisterScalarUDF(conn, h.name, r)
}

// RegisterHelpers gives a database the functions that the dialect's SQL calls.
func RegisterHelpers(conn *sql.Conn) error {
	for _, h := range slices.Concat(helpers...) {
		if err := h.register(conn); err != nil {
			return err
		}
	}
	return nil
}

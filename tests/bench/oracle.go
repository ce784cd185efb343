package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/partita-etl/partita/apply/verify"
	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	translation "github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/sql/duckdb"
)

func planJob(dir, job string) (*plan.Plan, error) {
	module, err := lang.Load(lang.Folder(dir))
	if err != nil {
		return nil, err
	}
	var diags diag.List
	options := plan.Options{Inputs: lang.Inputs{Environment: module.ChooseEnvironment(&diags, "")}, Dir: dir}
	var p *plan.Plan
	if found := plan.FindJob(module, job, &diags); found != nil {
		p, _, err = plan.Build(module, found, options)
	}
	if p == nil {
		return nil, errors.Join(fmt.Errorf("%s cannot be planned", job), err)
	}
	return p, err
}

// oracleJob has DuckDB write a job's target from the SQL that verify makes, and compare nothing.
func oracleJob(dir, job string) (err error) {
	p, err := planJob(dir, job)
	if err != nil {
		return err
	}
	script, err := p.Translate(duckdb.Dialect{}, translation.Run{
		Dir: dir, Started: time.Now(), Given: func(*link.Link) string { return "" },
		Readable: func(file delimited.Sighting) (string, error) { return file.Path, nil },
	})
	if err != nil {
		return err
	}
	var statements []string
	for i, s := range script.Stages {
		for _, table := range s.Tables {
			statements = append(statements, table.Statement())
		}
		if p.Stages[i].File != nil {
			output := s.Outputs[len(s.Outputs)-1]
			statements = append(statements, fmt.Sprintf("COPY (%s) TO %s' (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', PREFIX '%s\n', SUFFIX '\n')",
				output.Lines, openLiteral(filepath.Join(dir, "duckdb", outputOf(job))), strings.Join(output.Columns, ",")))
		}
	}
	return withDuckDB(func(ctx context.Context, conn *sql.Conn) error {
		if err := verify.RegisterHelpers(conn); err != nil {
			return err
		}
		_, err := conn.ExecContext(ctx, "PRAGMA disable_optimizer;"+strings.Join(statements, ";\n"))
		return err
	})
}

package database

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/partita-etl/partita/apply/probe"
	"github.com/partita-etl/partita/tests/harness"
)

func TestConnectionsAreSignedInToAndNothingIsWritten(t *testing.T) {
	const wrong = "not-the-password"
	t.Setenv("WRONG_PASSWORD", wrong)
	postgres, mysql := harness.NewPostgres(t), harness.NewMySQL(t)
	project := "environment \"dev\" {\nledger " + postgres.Body() + "}\n"
	for i, url := range []string{postgres.URL, mysql.URL, harness.Server(t, "PARTITA_TEST_SMTP"), harness.Server(t, "PARTITA_TEST_SMTPS")} {
		for name, password := range map[string]string{"good": harness.Password, "bad": "env:WRONG_PASSWORD"} {
			project += fmt.Sprintf("connection \"%s%d\" {\nurl = %q\npassword = secret(%q)\n}\n", name, i, url, password)
		}
	}
	module, options := harness.Load(t, harness.Source(project))
	results, diags, err := probe.Check(t.Context(), module, options, nil, time.Minute)
	harness.Must(t, err)
	harness.Equal(t, "", harness.Describe(diags))
	harness.Equal(t, 9, len(results))
	for _, r := range results {
		if r.OK == strings.HasPrefix(r.Name, "bad") || strings.Contains(r.Error, wrong) {
			t.Errorf("%+v", r)
		}
	}
	postgres.Has("select tablename from pg_tables where schemaname = current_schema()")
	mysql.Has("show tables")
}

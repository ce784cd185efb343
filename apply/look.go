package apply

import (
	"context"
	"fmt"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

// WithLedger opens an environment's ledger for f. Looking makes no file. why says why it must outlast the machine, if it must.
func WithLedger(ctx context.Context, m *lang.Module, options plan.Options, why string, f func(*ledger.Ledger) error) (err error) {
	diags := append(diag.List{}, m.Global...)
	scope := m.ScopeOfSets(options.Inputs, &diags)
	settings := ledger.Settings{Endpoint: plan.Ledger(scope, &diags), Environment: options.Environment.Name, Vault: &secret.Vault{Root: options.Dir}}
	if plan.RequireValues(scope.Bindings(), &diags); diags.HasErrors() {
		return &Refused{diags}
	} else if err := checkLasting(why, settings.Endpoint, options); err != nil {
		return err
	}
	defer func() { err = settings.Vault.RedactError(err) }()
	if settings.Absent() {
		settings.Endpoint = &database.Endpoint{URL: database.InMemory}
	}
	l, err := ledger.Open(ctx, settings)
	if err != nil {
		return err
	}
	defer l.Close()
	return f(l)
}

// checkLasting refuses the project's own ledger on a CI runner, where there is a reason that it must last.
func checkLasting(why string, stated *database.Endpoint, options plan.Options) error {
	if inCI, _ := options.LookupEnv("CI"); why != "" && stated == nil && inCI != "" && inCI != "false" && inCI != "0" {
		return fmt.Errorf("%s, but CI is set, and a CI runner forgets its disk; give the environment a ledger block, such as ledger { url = \"postgres://...\" }", why)
	}
	return nil
}

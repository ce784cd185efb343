// Package probe checks that an environment's connections can be opened. It writes nothing.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/partita-etl/partita/engine/kafka"
	"github.com/partita-etl/partita/engine/queue"
	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

// kind is a kind of connection.
type kind struct {
	schemes []string
	// check connects and signs in, and changes nothing. What is wrong in the connection's block goes to diags.
	check func(ctx context.Context, server *lang.Server, vault *secret.Vault, diags *diag.List) error
}

func kinds() []kind {
	return []kind{
		{databaseSchemes(), checkDatabase},
		{store.Schemes(), checkStore},
		{[]string{"smtp", "smtps"}, checkMail},
		{rest.Schemes, checkService},
		brokerKind(kafka.Form, kafka.Ping),
		brokerKind(queue.Form, queue.Ping),
	}
}

// Result is how one connection fared.
type Result struct {
	Name  string `json:"name"`
	URL   string `json:"url,omitempty"`
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

const (
	ledgerName = "ledger"
	mostAtOnce = 16
)

// Check tries the connections of some names or, with none, all of them and the ledger's, side by side.
func Check(ctx context.Context, m *lang.Module, options plan.Options, names []string, timeout time.Duration) ([]Result, diag.List, error) {
	known := m.Connections.Names()
	if options.Environment.HasLedger() && !slices.Contains(known, ledgerName) {
		known = append(known, ledgerName)
	}
	if len(names) == 0 {
		names = known
	}
	results, problems := make([]Result, len(names)), make([]diag.List, len(names))
	for i, name := range names {
		if results[i].Name = strings.TrimPrefix(name, "connection."); !slices.Contains(known, results[i].Name) {
			return nil, m.AllSyntax(), fmt.Errorf("there is no connection %s; the project has: %s", name, strings.Join(known, ", "))
		}
	}
	var checks errgroup.Group
	checks.SetLimit(mostAtOnce)
	for i := range results {
		if server := decode(m, options, results[i].Name, &problems[i]); server != nil {
			results[i].URL = server.URL.Value
			checks.Go(func() error {
				results[i].end(try(ctx, server, &secret.Vault{Root: options.Dir}, &problems[i], timeout))
				return nil
			})
		} else {
			results[i].end(errWritten)
		}
	}
	_ = checks.Wait() // each failure is in its result
	return results, slices.Concat(m.AllSyntax(), m.Global, slices.Concat(problems...)), nil
}

var errWritten = errors.New("its block has an error")

func (r *Result) end(err error) {
	if r.OK = err == nil; !r.OK {
		r.Error = err.Error()
	}
}

// decode returns nil if the block is wrong, or needs a parameter that has no value.
func decode(m *lang.Module, options plan.Options, name string, diags *diag.List) (server *lang.Server) {
	scope := m.NewScope(&lang.Job{}, options.Inputs, diags)
	if c, found := m.Connections.Find(name); found {
		diags.Add(c.Diagnostics)
		server, _ = scope.Server(c, diags)
	} else {
		server = scope.Ledger(diags)
	}
	if plan.RequireValues(scope.Bindings(), diags); diags.HasErrors() {
		return nil
	}
	return server
}

func try(ctx context.Context, server *lang.Server, vault *secret.Vault, diags *diag.List, timeout time.Duration) error {
	scheme, _, _ := strings.Cut(server.URL.Value, ":")
	all := kinds()
	i := slices.IndexFunc(all, func(k kind) bool { return slices.Contains(k.schemes, scheme) })
	if i < 0 {
		return fmt.Errorf("no connector has the scheme %q", scheme)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch err := all[i].check(ctx, server, vault, diags); {
	case diags.HasErrors():
		return errWritten
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("no answer came within %s", timeout)
	default:
		return vault.RedactError(err)
	}
}

package plan

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/fragment"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/stage"
)

// Cluster is an environment's. It may be shown and kept.
type Cluster struct {
	Temporal
	Exchange             exchange.Place
	Folder               string // that the workers have the data in; if empty, the project's own
	TaskBytes, Broadcast int64
	MostTasks            int
	Timeout              time.Duration
}

// Temporal is how to reach the server, and the workers behind it.
type Temporal struct {
	Address, Namespace, Queue string
	TLS                       *bool // if it is stated
	CAFile, Certificate       string
	APIKey, PrivateKey        secret.Ref
}

// The defaults that a worker shares.
const (
	UsualNamespace = "default"
	UsualQueue     = "partita"
)

// QueueOf returns the task queue of a node pool's tasks.
func (t Temporal) QueueOf(pool string) string {
	if pool == "" {
		return t.Queue
	}
	return t.Queue + "-" + pool
}

// Check returns what is wrong with the settings, as far as that can be told without connecting.
func (t Temporal) Check() error {
	switch _, port, err := net.SplitHostPort(t.Address); {
	case err != nil || strings.Trim(port, "0123456789") != "" || strings.Contains(t.Address, "/"):
		return fmt.Errorf("%q is not an address such as temporal.example.com:7233", t.Address)
	case (t.Certificate == "") != (t.PrivateKey == ""):
		return errors.New("a certificate and its private key go together")
	case t.TLS != nil && !*t.TLS && (t.APIKey != "" || t.Certificate != "" || t.CAFile != ""):
		return errors.New("an API key and certificates need TLS, which is turned off")
	}
	return nil
}

// ClusterOf returns the one that an environment states, if any. Its parameters must have values.
func ClusterOf(m *lang.Module, options Options, diags *diag.List) *Cluster {
	scope := m.ScopeOfSets(options.Inputs, diags)
	c := clusterOf(scope, diags)
	RequireValues(scope.Bindings(), diags)
	return c
}

func clusterOf(scope *lang.Scope, diags *diag.List) *Cluster {
	const usualSize, usualTimeout, mostTasks = 512 << 20, 30 * time.Second, 10000
	stated := scope.Cluster(diags)
	if stated == nil {
		return nil
	}
	c := &Cluster{
		Temporal: Temporal{
			Address: stated.Address.Value, Namespace: cmp.Or(stated.Namespace.Value, UsualNamespace), Queue: cmp.Or(stated.TaskQueue.Value, UsualQueue),
			CAFile: stated.CAFile.Value, Certificate: stated.Certificate.Value, APIKey: secret.Ref(stated.APIKey.Value), PrivateKey: secret.Ref(stated.PrivateKey.Value),
		},
		Exchange: exchangeOf(stated, diags), Folder: stated.Folder.Value,
		MostTasks: cmp.Or(stated.MaxTasks.Value, mostTasks), TaskBytes: cmp.Or(stated.TaskSize.Value, usualSize), Broadcast: cmp.Or(stated.Broadcast.Value, usualSize), Timeout: cmp.Or(stated.Timeout.Value, usualTimeout),
	}
	if stated.TLS.Set {
		c.TLS = &stated.TLS.Value
	}
	if err := c.Check(); err != nil && !stated.Address.Unknown {
		diags.Error(diag.InvalidValue, stated.Address.At, "%s", err).WithFix("Mend the cluster block.")
	}
	if f := stated.Folder; f.Set && !f.Unknown && !path.IsAbs(f.Value) && !filepath.IsAbs(f.Value) {
		diags.Error(diag.InvalidValue, f.At, "the workers cannot tell where %q starts", f.Value).WithFix(`Give the whole path, such as "/mnt/etl".`)
	}
	if c.MostTasks > mostTasks {
		diags.Error(diag.InvalidValue, stated.MaxTasks.At, "a fragment has at most %d tasks", mostTasks).WithFix("Write a smaller number.")
	}
	if c.Timeout < time.Second {
		diags.Error(diag.InvalidValue, stated.Timeout.At, "Temporal's timers are not that fine").WithFix(`Write "1s" or more.`)
	}
	return c
}

func exchangeOf(stated *lang.Cluster, diags *diag.List) exchange.Place {
	where := stated.Exchange
	if !strings.Contains(where.Value, "://") {
		return exchange.Place{Folder: cmp.Or(where.Value, ".partita/exchange")}
	}
	e := &store.Endpoint{Name: "the exchange", URL: where.Value, Password: secret.Ref(stated.ExchangePassword.Value)}
	if !strings.HasPrefix(e.URL, "s3://") {
		diags.Error(diag.InvalidValue, where.At, "an exchange is in S3 or in a folder").WithFix(`Write "s3://BUCKET/PREFIX", or a path.`)
	} else if err := e.Check(); err != nil && !where.Unknown {
		diags.Error(diag.InvalidValue, where.At, "%s", err).WithFix("Mend the URL, or exchange_password.")
	}
	return exchange.Place{Store: e}
}

// ReadsFiles reports whether a stage reads files that any process can open.
func ReadsFiles(s *stage.Stage) bool {
	source := s.Source
	return source != nil && source.Files != nil && source.Set == nil && source.Listing == nil && source.Messages == nil && source.Selection == nil && s.Program == nil
}

// Layout returns where the operators of a plan that is Spread run.
func (p *Plan) Layout() *fragment.Layout {
	var readers []*flow.Node
	for _, s := range p.Stages {
		if ReadsFiles(s) {
			readers = append(readers, s.Source.Node)
		}
	}
	return fragment.Cut(p.Graph, readers)
}

// PoolOf returns the node pool of a fragment's tasks: that of the first of its stages to name one.
func (p *Plan) PoolOf(f *fragment.Fragment) string {
	for _, s := range p.Stages {
		if s.NodePool() != "" && (f.Root.Stage == s.Address() || slices.ContainsFunc(f.Nodes, func(n *flow.Node) bool { return n.Stage == s.Address() })) {
			return s.NodePool()
		}
	}
	return ""
}

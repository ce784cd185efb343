// Package cluster applies jobs and sequences on workers, which Temporal finds and watches.
//
// One activity, the lead, is an ordinary apply: it has the ledger, the steps and the commit. It gives each large fragment of
// a job to workflows of tasks. Temporal is told only names. Source, values, rows and messages pass through the exchange.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/trust"
	"github.com/partita-etl/partita/plan"
)

// Connect reaches Temporal. Relative paths start at the vault's root.
func Connect(ctx context.Context, t plan.Temporal, vault *secret.Vault, log *slog.Logger) (client.Client, error) {
	options := client.Options{HostPort: t.Address, Namespace: t.Namespace, Logger: temporallog.NewStructuredLogger(log)}
	err := t.Check()
	if err == nil {
		options.ConnectionOptions.TLS, err = tlsOf(t, vault)
	}
	if err == nil && t.APIKey != "" {
		var key string
		key, err = vault.Read(t.APIKey)
		options.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	if err != nil {
		return nil, err
	}
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, vault.RedactError(fmt.Errorf("cannot reach Temporal at %s: %s", t.Address, strings.TrimPrefix(err.Error(), "failed reaching server: ")))
	}
	return c, nil
}

// tlsOf returns nil for plain text.
func tlsOf(t plan.Temporal, vault *secret.Vault) (*tls.Config, error) {
	host, _, _ := net.SplitHostPort(t.Address)
	if unasked := t.TLS == nil && t.APIKey == "" && t.CAFile == "" && t.Certificate == ""; unasked && trust.IsLocal(host) || t.TLS != nil && !*t.TLS {
		return nil, nil
	}
	config, err := trust.Config(vault.Root, t.CAFile)
	if err != nil || t.Certificate == "" {
		return config, err
	}
	certificate, err := os.ReadFile(files.Resolve(vault.Root, t.Certificate))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", t.Certificate, files.Cause(err))
	}
	key, err := vault.Read(t.PrivateKey)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, []byte(key))
	if err != nil {
		return nil, fmt.Errorf("%s and its private key cannot be used: %w", t.Certificate, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// persist makes a call until Temporal answers it, since a run outlasts the server's restart.
func persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		switch serviceerror.ToStatus(err).Code() {
		case codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Canceled:
		default:
			return err
		}
		if !sleep(ctx, 200*time.Millisecond) {
			return context.Cause(ctx)
		}
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// start starts a workflow once, however often it must ask.
func start[T any](ctx context.Context, c client.Client, id, queue, kind string, timeout time.Duration, input T) (run client.WorkflowRun, err error) {
	options := client.StartWorkflowOptions{
		ID: id, TaskQueue: queue, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, WorkflowTaskTimeout: min(timeout, 10*time.Second),
	}
	err = persist(ctx, func() error {
		run, err = c.ExecuteWorkflow(ctx, options, kind, input)
		return err
	})
	return run, err
}

// causeOf returns what an activity said, without the words that Temporal puts around it.
func causeOf(err error) error {
	if said, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return errors.New(said.Message())
	} else if _, late := errors.AsType[*temporal.TimeoutError](err); late {
		return fmt.Errorf("%d workers in turn fell silent while they had it; see whether they ran out of memory", mostTries)
	}
	return err
}

// pollers returns how many workers have lately asked a queue for activities.
func pollers(ctx context.Context, c client.Client, queue string) int {
	described, _ := c.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY) // it is only a hint
	return len(described.GetPollers())
}

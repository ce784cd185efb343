package cli

import (
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/cluster"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
)

func (s *session) workerCommand() *cobra.Command {
	var memory string
	var given plan.Temporal
	var useTLS, verbose bool
	w := &cluster.Worker{Version: version()}
	c := &cobra.Command{
		Use:     "worker",
		Short:   "Serve a cluster: lead the runs that are submitted to it, and run their tasks",
		Example: "  partita worker --address temporal.example.com:7233 --api-key env:TEMPORAL_API_KEY\n  partita worker --env prod --pool big --scratch /var/tmp/partita",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if w.Memory, err = memoryLimit(memory); err != nil {
				return err
			} else if w.Runs < 1 {
				return errors.New("--runs is 1 or more")
			}
			if c.Flags().Changed("tls") {
				given.TLS = &useTLS
			}
			level := slog.LevelInfo
			if verbose {
				level = slog.LevelDebug
			}
			w.Log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
			return s.serve(w, given)
		},
	}
	flags := c.Flags()
	flags.StringVar(&given.Address, "address", "", "Temporal's, as `HOST:PORT` (default: all these settings come from the environment's cluster block)")
	flags.StringVar(&given.Namespace, "namespace", plan.UsualNamespace, "the `name` of the namespace in Temporal")
	flags.StringVar(&given.Queue, "task-queue", plan.UsualQueue, "the `name` of the task queue")
	flags.StringVar((*string)(&given.APIKey), "api-key", "", "where Temporal's API key is: `env:NAME` or file:PATH")
	flags.BoolVar(&useTLS, "tls", true, "speak TLS to Temporal; unasked, only this machine is spoken to without")
	flags.StringVar(&given.CAFile, "ca-file", "", "check Temporal's certificate against those in this `file`")
	flags.StringVar(&given.Certificate, "certificate", "", "the `file` with this worker's own, for mutual TLS")
	flags.StringVar((*string)(&given.PrivateKey), "private-key", "", "where that certificate's key is: `file:PATH` or env:NAME")
	flags.StringArrayVar(&w.Pools, "pool", nil, "also take the tasks of the node pool of this `name`")
	flags.IntVar(&w.Runs, "runs", 4, "the `number` of runs that it leads at once")
	flags.StringVar(&w.Scratch, "scratch", "", "the `folder` for rows that do not fit in memory (default: the project's .partita/scratch)")
	flags.BoolVar(&verbose, "verbose", false, "log each task")
	memoryFlag(c, &memory)
	return c
}

func (s *session) serve(w *cluster.Worker, server plan.Temporal) (err error) {
	for _, place := range []secret.Ref{server.APIKey, server.PrivateKey} {
		if place != "" && !lang.IsSecretPlace(string(place)) {
			return errors.New("--api-key and --private-key take the place of a secret, as env:NAME or file:PATH, and not the secret itself")
		}
	}
	if server.Address != "" {
		err = s.openFolder()
	} else {
		server, err = s.statedServer()
	}
	if err == nil && w.Scratch != "" {
		err = (&scratch.Folder{Path: w.Scratch}).Check()
	}
	if err != nil {
		return err
	}
	ctx := untilStopped()
	warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	if w.Client, err = cluster.Connect(ctx, server, &secret.Vault{Root: s.options.Dir}, warnings); err != nil {
		return err
	}
	defer w.Client.Close()
	apply.TuneRuntime(w.Memory, true)
	w.Queue = server.Queue
	return w.Serve(ctx)
}

func (s *session) statedServer() (plan.Temporal, error) {
	if err := s.load(); err != nil {
		return plan.Temporal{}, err
	} else if len(s.module.Environments.All) == 0 {
		return plan.Temporal{}, errors.New("say where Temporal is, with --address HOST:PORT")
	}
	stated, err := s.cluster()
	if err != nil {
		return plan.Temporal{}, err
	}
	return stated.Temporal, nil
}

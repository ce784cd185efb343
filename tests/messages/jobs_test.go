// Package messages tests the sources and targets of Kafka, against a fake, and of queues, against RabbitMQ.
package messages

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/tests/harness"
)

// project has the job read, which appends a broker's rows to out.csv and its rejects to bad.csv, and the job write, which sends it in.csv.
// The connection has the name of the kind.
func project(t *testing.T, connections, kind, columns, source, target string) *harness.Project {
	hcl := fmt.Sprintf("%s\nschema \"row\" {\n%s\n}\n", connections, columns)
	if source != "" {
		hcl += fmt.Sprintf(`job "read" {
		  source %[1]q "in" {
		    connection  = connection.%[1]s
		    schema      = schema.row
		    max_rejects = "100%%"
		    %[2]s
		  }
		  target "file" "out" {
		    input  = source.in
		    path   = "out.csv"
		    header = false
		    mode   = "append"
		  }
		  target "file" "bad" {
		    input  = source.in.rejects
		    select = ["source_line", "reject_reason", "record"]
		    path   = "bad.csv"
		    header = false
		    mode   = "append"
		  }
		}
		`, kind, source)
	}
	if target != "" {
		hcl += fmt.Sprintf(`job "write" {
		  source "file" "rows" {
		    path      = "in.csv"
		    schema    = schema.row
		    format    = "delimited"
		    header    = false
		    on_reject = "fail"
		  }
		  target %[1]q "out" {
		    input      = source.rows
		    connection = connection.%[1]s
		    %[2]s
		  }
		  target "file" "refused" {
		    input  = target.out.rejects
		    select = ["id", "reject_reason"]
		    path   = "refused.csv"
		    header = false
		  }
		}
		`, kind, target)
	}
	return harness.NewProject(t, hcl)
}

func lines(all ...string) string { return strings.Join(all, "\n") + "\n" }

var errKilled = errors.New("killed")

// killAt applies a job, and lets it do nothing more that lasts from the first action that matches. That one is done if afterIt is set.
func killAt(p *harness.Project, job string, matches func(durable.Action) bool, afterIt bool) {
	p.Helper()
	dead := make(chan struct{})
	p.Watch = func(a durable.Action, do func() error) error {
		select {
		case <-dead:
			return errKilled
		default:
		}
		if !matches(a) {
			return do()
		} else if afterIt {
			harness.Must(p.TB, do())
		}
		close(dead)
		return errKilled
	}
	p.Fails("killed", job)
	p.Watch = nil
}

func isAcknowledgement(a durable.Action) bool {
	return a.Kind == durable.Deliver && strings.HasPrefix(a.Path, "source.")
}

// logOf gathers what a project's runs log.
func logOf(p *harness.Project, run int64) string {
	entries, err := p.OpenLedger().Log(run, 0)
	harness.Must(p.TB, err)
	var text string
	for _, e := range entries {
		text += e.Text + "\n"
	}
	return text
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is not in:\n%s", want, text)
	}
}

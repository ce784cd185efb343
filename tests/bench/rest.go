package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/partita-etl/partita/tests/services"
)

const restRows, restPage, restCalls = 500_000, 1000, 20_000

// rest times the REST stages beside curl, which makes the same requests of the same server, and neither parses nor makes any JSON.
func (b *bench) rest() error {
	orders, routes := &services.Collection{PageRows: restPage}, http.NewServeMux()
	routes.Handle("/", orders)
	routes.HandleFunc("/customers/{id}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"customer":{"name":"Customer %s"}}`, r.PathValue("id")) // the check would show a loss
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	dir := filepath.Join(b.dir, ".rest")
	rows, err := b.prepareREST(dir, server.URL, orders)
	if err != nil {
		return err
	}
	wrote := func(name string) func() error {
		return func() error {
			want, err := digestOf(filepath.Join(dir, name))
			if got, gotErr := digestOf(filepath.Join(dir, "partita", "out.csv")); errors.Join(err, gotErr) != nil || got != want {
				return errors.Join(errors.New("the rows are not those of the service"), err, gotErr)
			}
			return nil
		}
	}
	curl := func(args string) command { return command{"sh", "-c", "curl --silent --fail " + args + " > curl.out"} }
	pages := curl(fmt.Sprintf("'%s/?offset=[0-%d:%d]'", server.URL, restRows-1, restPage))
	heading("Job", "Partita s", "curl s", "Partita's rate / curl's")
	for _, job := range []struct {
		name       string
		ours, peer command
		check      func() error
	}{
		{"read_link", b.apply("read", "--set", "paging=link"), pages, wrote("orders.csv")},
		{"read_offset", b.apply("read", "--set", "paging=offset"), pages, wrote("orders.csv")},
		{"read_cursor", b.apply("read_cursor"), pages, wrote("orders.csv")},
		{"call", b.apply("call"), curl(fmt.Sprintf("--parallel --parallel-max 4 --no-progress-meter '%s/customers/[1-%d]'", server.URL, restCalls)), wrote("called.csv")},
		{"write", b.apply("write"), curl("--config posts"), func() error { return sameRows(rows, orders.Take()) }},
	} {
		if len(b.chosen([]string{job.name})) == 0 {
			continue
		} else if job.name == "write" {
			b.beforeEach = func() error { orders.Take(); return nil }
		}
		t, err := b.takeTurns(dir, job.check, job.peer, job.ours)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f | %.2f | %.2fx |\n", job.name, t[1].seconds, t[0].seconds, t[0].seconds/t[1].seconds)
	}
	return nil
}

func sameRows(want, got []json.RawMessage) error {
	if len(got) != restRows || !slices.EqualFunc(want, got, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		return errors.New("the service has other rows than were sent")
	}
	return nil
}

// prepareREST fills the service with the first orders. It returns them as the service has them, of which it makes curl's bodies.
func (b *bench) prepareREST(dir, url string, orders *services.Collection) (rows []json.RawMessage, _ error) {
	project, err := suite.ReadFile("rest/partita.hcl")
	all, readErr := os.ReadFile(filepath.Join(b.dir, "data", "orders.csv"))
	lines := bytes.Join(bytes.SplitAfterN(all, []byte("\n"), restRows+2)[:min(restRows+1, bytes.Count(all, []byte("\n")))], nil)
	if err = errors.Join(err, readErr, write(filepath.Join(dir, "partita.hcl"), project), write(filepath.Join(dir, "orders.csv"), lines), os.Setenv("SERVICE_URL", url)); err != nil {
		return nil, err
	} else if _, err := b.apply("write").run(dir); err != nil {
		return nil, err
	}
	rows = orders.Take()
	orders.Add(rows...)
	var posts []string
	for page := range slices.Chunk(rows, restPage) {
		body, marshalErr := json.Marshal(page)
		name := fmt.Sprintf("bodies/%d.json", len(posts))
		posts, err = append(posts, fmt.Sprintf("url = %q\njson = \"@%s\"\n", url, name)), errors.Join(err, marshalErr, write(filepath.Join(dir, name), body))
	}
	called := []byte("id,name\n")
	for id := 1; id <= restCalls; id++ {
		called = fmt.Appendf(called, "%d,Customer %[1]d\n", id)
	}
	return rows, errors.Join(err, write(filepath.Join(dir, "called.csv"), called), write(filepath.Join(dir, "posts"), []byte(strings.Join(posts, "next\n"))))
}

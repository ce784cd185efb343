// Package rest tests the REST stages against servers of its own, on loopback.
package rest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
	"github.com/partita-etl/partita/tests/services"
)

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func say(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

const rowSchema = `
schema "row" {
  id   = int64
  note = nullable(string)
}`

// reader returns a project whose job read writes a service's rows to out.csv, and its rejects to bad.csv.
func reader(t testing.TB, url, connection, source string) *harness.Project {
	return harness.NewProject(t, fmt.Sprintf(rowSchema+`
connection "api" {
  url = %q
  %s
}
job "read" {
  source "rest" "rows" {
    connection    = connection.api
    schema        = schema.row
    may_be_absent = ["note"]
    %s
  }
  target "file" "out" {
    input  = source.rows
    path   = "out.csv"
    header = false
  }
  target "file" "bad" {
    input  = source.rows.rejects
    select = ["source_line", "reject_reason"]
    path   = "bad.csv"
    header = false
  }
}`, url, connection, source))
}

func TestEachPagingGivesEveryRowOnce(t *testing.T) {
	for _, n := range []int{1, 20, 23} {
		collection, want := &services.Collection{PageRows: 5}, ""
		for id := range n {
			collection.Add(json.RawMessage(fmt.Sprintf(`{"id":%d,"note":"n"}`, id)))
			want += fmt.Sprintf("%d,n\n", id)
		}
		url := serve(t, collection.ServeHTTP)
		for i, paging := range []string{
			`"offset"`, "\"offset\"\ntotal = \"/meta/total\"", `"page"`, "\"cursor\"\nnext = \"/meta/next_cursor\"", `"link"`, "\"link\"\nnext = \"/meta/next_url\"\ntotal = \"/meta/total\"",
		} {
			p := reader(t, url, "", "query = { limit = 100 }\nrows = \"data\"\npaging = "+paging)
			_, err := harness.Apply(t, p.Dir, "read", harness.Settings[i])
			harness.Must(t, err)
			harness.Equal(t, want, p.Read("out.csv"))
		}
	}
}

func TestResponses(t *testing.T) {
	const cursor, offset = "rows = \"data\"\npaging = \"cursor\"\nnext = \"next\"", `paging = "offset"`
	for name, c := range map[string]struct {
		source           string
		pages            []string // the last is repeated; N in one is the request's number
		link             string
		rows, bad, fails string
	}{
		"an array, laid out":     {pages: []string{"\ufeff[\r\n {\n  \"id\": 1,\n  \"note\": \"a\\nb\"\n },\n {\"id\": 2}\n]\n"}, rows: "1,\"a\nb\"\n2,\n"},
		"one object":             {pages: []string{`{"id":1,"next":"x"}`}, rows: "1,\n"},
		"deep in the response":   {source: `rows = "/a~1b/1/c"`, pages: []string{`{"x":[{"c":1}],"a/b":[0,{"c":[{"id":1}]}]}`}, rows: "1,\n"},
		"bad rows":               {pages: []string{`[{"id":1},{"id":"x"},7,{"id":2,"id":3},{"id":4,"note":"` + "\xff" + `"},null]`}, rows: "1,\n", bad: "2,conversion_failed\n3,wrong_shape\n4,malformed_json\n5,invalid_encoding\n6,wrong_shape\n"},
		"an empty page on a way": {source: cursor, pages: []string{`{"data":[],"next":12345678901234567890}`, `{"next":"","data":[{"id":1}]}`}, rows: "1,\n"},
		"null for no rows":       {source: offset, pages: []string{`[{"id":1}]`, `null`}, rows: "1,\n"},
		"only the first":         {source: `paging = "none"`, link: "<?more>; rel=next", pages: []string{`[{"id":1}]`}, rows: "1,\n"},
		"a link that is no next": {link: `<?a,b>; title="x, rel=next"; rel=prev`, pages: []string{`[{"id":1}]`}, rows: "1,\n"},
		"cut short":              {pages: []string{`[{"id":1},{"id":2}`}, fails: "page 1"},
		"more after the end":     {pages: []string{`[{"id":1}][{"id":2}]`}, fails: "more text"},
		"no JSON":                {pages: []string{`<html>`}, fails: "page 1"},
		"no bytes":               {pages: []string{``}, fails: "it is empty"},
		"an error for a page":    {source: cursor, pages: []string{`{"data":[{"id":1}],"next":"a"}`, `{"error":"busy"}`}, fails: "page 2: it has nothing at /data"},
		"the rows twice":         {source: cursor, pages: []string{`{"data":[{"id":1}],"data":[]}`}, fails: "twice"},
		"an envelope for rows":   {source: offset, pages: []string{`{"id":1}`}, fails: "an object where an array"},
		"a cursor in a circle":   {source: cursor, pages: []string{`{"data":[{"id":N}],"next":"a"}`}, fails: "never end"},
		"a link to itself":       {source: `paging = "link"`, link: `<?x>; REL="last next"`, pages: []string{`[{"id":N}]`}, fails: "never end"},
		"an offset not heeded":   {source: offset, pages: []string{`[{"id":1}]`}, fails: "does not heed the parameter offset"},
		"the same, with a total": {source: offset + "\nrows = \"data\"\ntotal = \"n\"", pages: []string{`{"data":[{"id":1}],"n":2}`}, fails: "does not heed"},
		"endless empty pages":    {source: cursor, pages: []string{`{"data":[],"next":N}`}, fails: "had no rows"},
		"endless pages":          {source: offset + "\nmax_pages = 9", pages: []string{`[{"id":N}]`}, fails: "more than 9 pages"},
		"too few rows":           {source: cursor + "\ntotal = \"n\"", pages: []string{`{"data":[{"id":1}],"n":2}`}, fails: "there are 2 rows, but its pages had 1"},
		"a misplaced cursor":     {source: cursor, pages: []string{`{"data":[{"id":1}],"meta":{"nextToken":"a"}}`}, fails: "/meta/nextToken"},
		"no paging, but a link":  {link: "<?more>; rel=next", pages: []string{`[{"id":1}]`}, fails: "Link header"},
	} {
		t.Run(name, func(t *testing.T) {
			var asked atomic.Int64
			p := reader(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
				n := int(asked.Add(1))
				w.Header().Set("Link", c.link)
				say(w, "%s", strings.ReplaceAll(c.pages[min(n, len(c.pages))-1], ":N", fmt.Sprint(":", n)))
			}), "", c.source)
			if c.fails != "" {
				p.Fails(c.fails, "read")
				return
			}
			p.Succeeds("read")
			harness.Equal(t, []string{c.rows, c.bad}, []string{p.Read("out.csv"), p.Read("bad.csv")})
		})
	}
}

func TestASavedSourceIsNotAskedAgain(t *testing.T) {
	var asked atomic.Int64
	p := reader(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		harness.Equal(t, `POST /v1/a%2Fb/x%20y?own=1&q=%26%7Bx%7D {"open":true}`, r.Method+" "+r.RequestURI+" "+string(body))
		say(w, `[{"id":%d},{"id":"x"}]`, asked.Add(1))
	})+"/v1/?own=1", "", "save = true\npath = \"/${param.part}/x y\"\nquery = { q = \"&{x}\" }\njson = { open = true }\nmax_rejects = 0")
	p.Edit(`job "read" {`, "job \"read\" {\nparameter \"part\" { type = string }\nbatch { key = [1] }")
	p.Fails("rejected 1", "read", "part=a/b")
	p.Edit("max_rejects = 0", "")
	p.Succeeds("read", "part=a/b")
	p.Succeeds("read", "part=a/b")
	harness.Equal(t, "1,\n", p.Read("out.csv"))
	harness.Equal(t, 1, asked.Load())
}

func TestFaultsThatPassAreTriedAgain(t *testing.T) {
	var asked atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch n := asked.Add(1); {
		case r.URL.Path == "/tomorrow":
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusTooManyRequests)
		case n == 1 || r.URL.Path == "/down":
			w.WriteHeader(http.StatusServiceUnavailable)
		case n == 2:
			w.Header().Set("Content-Length", "100")
			say(w, `[{"id":1},`)
		default:
			say(w, `[{"id":1}]`)
		}
	})
	p := reader(t, url, "", "")
	p.Succeeds("read")
	harness.Equal(t, "1,\n", p.Read("out.csv"))
	reader(t, url, "", `path = "tomorrow"`).Fails("a wait of 24h", "read")
	reader(t, url, "retries = 1", `path = "down"`).Fails("503", "read")
	harness.Equal(t, 3+1+2, asked.Load())
}

// FuzzPages checks against the standard library that a response is refused, or that all of its rows are accounted for.
func FuzzPages(f *testing.F) {
	f.Add(`{"meta":{"next":null},"data":[{"id":1},[],"x"]}`, `<a>; rel="prev", <b>;rel=next`)
	f.Add("{\"data\":[\n{\"id\":\n1}]}", `<>;;"`)
	var body, link atomic.Pointer[string]
	p := reader(f, serve(f, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", *link.Load())
		say(w, "%s", *body.Load())
	}), "retries = 0", "rows = \"data\"\nallow_empty = true\nmax_rejects = \"100%\"")
	f.Fuzz(func(t *testing.T, text, header string) {
		body.Store(&text)
		link.Store(&header)
		report, err := harness.Apply(t, p.Dir, "read", harness.Settings[0])
		if err != nil {
			harness.Equal(t, false, strings.Contains(err.Error(), "bug in Partita"))
			return
		}
		var members map[string]json.RawMessage
		harness.Must(t, json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &members))
		var rows []json.RawMessage
		if json.Unmarshal(members["data"], &rows) != nil {
			rows = []json.RawMessage{members["data"]}
		}
		harness.Equal(t, int64(len(rows)), report.Targets[0].Rows+report.Rejected)
	})
}

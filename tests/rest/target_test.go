package rest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// receiver notes each request, and answers as a function says.
type receiver struct {
	mu       sync.Mutex
	requests []string
	keys     map[string]string // by request
	status   func(request string) int
}

func (v *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := strings.TrimSpace(r.Method + " " + r.RequestURI + " " + string(body))
	v.mu.Lock()
	defer v.mu.Unlock()
	key := r.Header.Get("Idempotency-Key")
	if earlier, again := v.keys[request]; key == "" || again && earlier != key {
		request += " with another key"
	}
	v.requests, v.keys[request] = append(v.requests, request), key
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(v.status(request))
}

// takes returns the requests so far, and from then on answers those that have a text with a status.
func (v *receiver) takes(text string, status int) []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.status = func(request string) int {
		if strings.Contains(request, text) {
			return status
		}
		return http.StatusOK
	}
	requests := v.requests
	v.requests = nil
	return requests
}

func writer(t *testing.T, rows, target string) (*harness.Project, *receiver) {
	v := &receiver{keys: map[string]string{}}
	v.takes("", http.StatusOK)
	return harness.NewProject(t, fmt.Sprintf(rowSchema+`
connection "api" {
  url     = %q
  retries = 0
}
job "write" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    header    = false
    on_reject = "fail"
  }
  target "rest" "sent" {
    input      = source.rows
    connection = connection.api
    %s
  }
  target "file" "bad" {
    input  = target.sent.rejects
    select = ["id", "reject_reason"]
    path   = "bad.csv"
    header = false
  }
}`, serve(t, v.ServeHTTP), target), "in.csv", rows), v
}

func TestRequests(t *testing.T) {
	for target, want := range map[string][]string{
		"": {`POST / {"id":1,"note":"a/b?\t\n"}`, `POST / {"id":2,"note":null}`, `POST / {"id":3,"note":".."}`, `POST / {"id":4,"note":""}`},
		"select = [\"id\"]\nrows_per_request = 3\nrows = \"/a/b\"\nsort = [desc(\"id\")]":   {`POST / {"a":{"b":[{"id":4},{"id":3},{"id":2}]}}`, `POST / {"a":{"b":[{"id":1}]}}`},
		"method = \"DELETE\"\npath = \"notes/{note}\"":                                      {`DELETE /notes/a%2Fb%3F%09%0A`},
		"method = \"PUT\"\npath = \"{id}\"\nquery = { n = \"<{note}\" }\nselect = [\"id\"]": {`PUT /1?n=%3Ca%2Fb%3F%09%0A {"id":1}`, `PUT /3?n=%3C%2E%2E {"id":3}`, `PUT /4?n=%3C {"id":4}`},
	} {
		p, v := writer(t, "1,\"a/b?\t\n\"\n2,\n3,..\n4,\"\"\n", target)
		for _, setting := range harness.Sweep() {
			clear(v.keys)
			_, err := harness.Apply(t, p.Dir, "write", setting)
			harness.Must(t, err)
			harness.Equal(t, want, v.takes("", http.StatusOK))
		}
		if len(want) == 1 {
			harness.Equal(t, "2,null_in_required\n3,invalid_argument\n4,invalid_argument\n", p.Read("bad.csv"))
		}
	}
}

func TestALongRow(t *testing.T) {
	note := strings.Repeat("0123456789", 60_000)
	p, v := writer(t, "1,a\n2,"+note+"\n3,c\n", "select = [\"note\"]\nrows_per_request = 2")
	p.Succeeds("write")
	harness.Equal(t, []string{`POST / [{"note":"a"},{"note":"` + note + `"}]`, `POST / [{"note":"c"}]`}, v.takes("", http.StatusOK))
}

const byID = "method = \"DELETE\"\npath = \"{id}\"\n"

func published(p *harness.Project) bool {
	_, err := os.Stat(filepath.Join(p.Dir, "bad.csv"))
	return err == nil
}

func TestARefusedFirstRequestFailsTheWholeJob(t *testing.T) {
	p, v := writer(t, "1,a\n2,b\n", byID+"parallel = 4")
	for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusServiceUnavailable} {
		v.takes("", status)
		clear(v.keys)
		if _, err := p.Apply("write"); err == nil || strings.Contains(err.Error(), "not finished") || published(p) {
			t.Errorf("%d: %v", status, err)
		}
		harness.Equal(t, []string{"DELETE /1"}, v.takes("", status))
	}
}

func TestARequestInDoubtIsMadeAgainWithItsKey(t *testing.T) {
	for _, status := range []int{http.StatusInternalServerError, http.StatusSeeOther} {
		p, v := writer(t, "1,a\n2,b\n3,c\n", byID)
		v.takes("/1", status)
		p.Fails("not finished", "write")
		harness.Equal(t, []string{"DELETE /1"}, v.takes("/3", http.StatusForbidden))
		p.Write("in.csv", "9,z\n")
		p.Fails("not finished", "write")
		harness.Equal(t, []string{"DELETE /1", "DELETE /2", "DELETE /3"}, v.takes("", http.StatusOK))
		p.Succeeds("write")
		harness.Equal(t, []string{"DELETE /3"}, v.takes("", http.StatusOK))
	}
}

func TestARefusalHoldsUpNoOtherRow(t *testing.T) {
	var rows strings.Builder
	for id := range 600 {
		say(&rows, "%d,x\n", id)
	}
	p, v := writer(t, rows.String(), byID+"parallel = 8")
	v.takes("77", http.StatusUnprocessableEntity)
	p.Fails("refused 6 of 600", "write")
	harness.Equal(t, 600, len(slices.Compact(slices.Sorted(slices.Values(v.takes("/277", http.StatusNotFound))))))
	p.Fails("row 278", "write")
	harness.Equal(t, 6, len(v.takes("", http.StatusOK)))
	p.Succeeds("write")
	harness.Equal(t, []string{"DELETE /277"}, v.takes("/5", http.StatusConflict))

	clear(v.keys)
	p.Edit("parallel = 8", "ok_codes = [409]")
	p.Succeeds("write")
}

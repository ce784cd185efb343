//go:build unix

package sequence

import (
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

const hostile = "a/../b?c=d&e #f\r\nBcc: x@example.com \"é\""

func TestRequests(t *testing.T) {
	t.Setenv("TOKEN", "t0ken")
	var seen []string
	ids, statuses := map[string]bool{}, []int{http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusCreated, http.StatusFound, http.StatusBadRequest}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Note string }
		harness.Must(t, json.NewDecoder(r.Body).Decode(&body))
		ids[r.Header.Get("Idempotency-Key")] = true
		seen = []string{r.Method, r.URL.Path, fmt.Sprint(strings.Count(r.URL.EscapedPath(), "/"), len(r.URL.Query())), r.URL.Query().Get("q"), r.Header.Get("Authorization"), body.Note}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(statuses[0])
		statuses = statuses[1:]
		_, _ = io.WriteString(w, "thanks")
	}))
	defer server.Close()
	p := harness.NewProject(t, sequenceOf(`parameter "note" { type = string }`, `step "http" "call" {
	    url         = "`+server.URL+`/notes/${param.note}?q=${param.note}"
	    headers     = { Authorization = "Bearer ${secret("env:TOKEN")}" }
	    json        = { note = param.note }
	    retries     = 5
	    retry_delay = "1ms"
	    # trust
	  }`, note("tell", "after = [step.call]", `env = { WHAT = "${step.call.code} ${step.call.output}" }`)),
		"ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.Fails("certificate", "main", "note="+hostile)
	p.Edit("# trust", `ca_file = "ca.pem"`)
	p.Succeeds("main")
	harness.Equal(t, []string{"POST", "/notes/" + hostile, "2 1", hostile, "Bearer t0ken", hostile}, seen)
	harness.Equal(t, []string{"tell=201 thanks"}, ran(p))
	harness.Equal(t, 1, len(ids))
	p.Fails("a redirect is not followed", "main", "note=x")
	p.Fails(`400 Bad Request: "thanks"`, "main")
	harness.Equal(t, 2, len(ids))
}

func getJSON[T any](t *testing.T, address string) (result T) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	harness.Must(t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer func() { _ = response.Body.Close() }()
	harness.Must(t, json.NewDecoder(response.Body).Decode(&result))
	return result
}

func TestMail(t *testing.T) {
	for _, variable := range []string{"PARTITA_TEST_SMTP", "PARTITA_TEST_SMTPS"} {
		t.Run(variable, func(t *testing.T) {
			address, recipient := harness.Server(t, variable), strings.ToLower(rand.Text())+"@example.com"
			untrusted, _, _ := strings.Cut(address, "?")
			p := harness.NewProject(t, fmt.Sprintf("connection \"mail\" {\nurl = %q\npassword = secret(\"file:password\")\n}\n", untrusted)+
				sequenceOf(`parameter "note" { type = string }`, `step "mail" "tell" {
				  connection = connection.mail
				  from       = "etl@example.com"
				  to         = ["`+recipient+`"]
				  subject    = param.note
				  body       = "Done.\n.\nAll of it."
				  attach     = ["report.csv"]
				}`), "report.csv", "a,b\n", "password", "wrong\n")
			p.Fails("certificate", "main", "note="+hostile)
			p.Edit(untrusted, address)
			p.Fails("AUTH failed", "main")
			p.Write("password", os.Getenv("PARTITA_TEST_PASSWORD")+"\n")
			p.Succeeds("main")

			type message struct {
				MessageID, Subject, Snippet string
				Bcc                         []json.RawMessage
				Attachments                 int
			}
			outbox, err := p.OpenLedger().Outbox(1)
			harness.Must(t, err)
			found := getJSON[struct{ Messages []message }](t, harness.Server(t, variable+"_API")+"/api/v1/search?query="+url.QueryEscape("to:"+recipient))
			harness.Equal(t, []message{{outbox[0].ID + "@partita.invalid", strings.Replace(hostile, "\r\n", " ", 1), "Done. . All of it.", nil, 1}}, found.Messages)
		})
	}
}

func TestSQLSteps(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		trigger := `create trigger copy after insert on t begin insert into copies values (case when new.n > 1 then 'big;' else 'small;' end); end;`
		if db.Postgres {
			trigger = `create function copy() returns trigger language plpgsql as $body$ begin insert into copies values (case when new.n > 1 then 'big;' else 'small;' end); return new; end $body$;
			  create trigger copy after insert on t for each row execute function copy();`
		}
		p := harness.NewProject(t, db.Connection("db")+sequenceOf(`step "command" "name" { run = ["echo", "o'clock"] }
		  step "sql" "make" {
		    after      = [step.name]
		    connection = connection.db
		    run        = <<-SQL
		      create table t (n bigint, name text); create table copies (size text);
		      `+trigger+`
		      insert into t values (1, step.name.output), (2, 'b');
		      insert into missing values (1)
		    SQL
		    query = "select name from t order by n"
		  }
		  step "sql" "tidy" {
		    after       = [step.make]
		    connection  = connection.db
		    run         = "vacuum"
		    transaction = false
		  }`, note("tell", "after = [step.tidy]", `env = { WHAT = "${step.make.written} ${join("+", lines(step.make.output))}" }`)))
		if db.Postgres {
			p.Edit(`"vacuum"`, `"vacuum t"`)
		}
		p.Fails("missing", "main")
		p.Edit("insert into missing values (1)", "")
		p.Succeeds("main")
		harness.Equal(t, []string{"tell=2 o'clock+b"}, ran(p))
		db.Has("select * from copies order by 1", "big;", "small;")
	})
}

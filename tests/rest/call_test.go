package rest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
	"github.com/partita-etl/partita/tests/services"
)

func TestTheExample(t *testing.T) {
	orders, postings := &services.Collection{PageRows: 7}, &services.Collection{}
	var want []string
	unknown := "id,customer,reject_reason\n"
	for id := range 40 {
		orders.Add(json.RawMessage(fmt.Sprintf(`{"id":%d,"amount":%d.5,"customer":{"code":"C/%d"}}`, id, id*5, id%5)))
		if reason := []string{"", "missing_reference", "request_refused", "too_long", ""}[id%5]; reason != "" {
			unknown += fmt.Sprintf("%d,C/%d,%s\n", id, id%5, reason)
		} else if id >= 20 {
			want = append(want, fmt.Sprintf(`{"id":%d,"amount":%d.50,"customer":"C/%d","country":"N%[3]d"}`, id, id*5, id%5))
		}
	}
	shop := http.NewServeMux()
	shop.Handle("GET /orders", orders)
	shop.HandleFunc("GET /customers/{code}", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(strings.TrimPrefix(r.PathValue("code"), "C/"))
		w.WriteHeader([]int{200, 404, 422, 200, 200}[n])
		say(w, `{"address": {"country": "N%d%s"}}`, n, strings.Repeat("x", n%4))
	})
	t.Setenv("SHOP_KEY", "the-key")
	p := harness.NewProject(t, harness.Read(t, "../../examples/shop", "shop.hcl"))
	p.Edit("param.services.shop", strconv.Quote(serve(t, shop.ServeHTTP)))
	p.Edit("param.services.accounts", strconv.Quote(serve(t, postings.ServeHTTP)))
	harness.Verify(t, harness.Oracle(t), p.Dir, "post_orders", harness.Sweep()...)
	harness.Equal(t, 0, len(postings.Take()))
	for _, setting := range harness.Sweep() {
		_, err := harness.Apply(t, p.Dir, "post_orders", setting)
		harness.Must(t, err)
		harness.Equal(t, fmt.Sprintf("%s", want), fmt.Sprintf("%s", postings.Take()))
		harness.Equal(t, unknown, p.Read("out/unknown.csv"))
	}
}

func TestACallThatPosts(t *testing.T) {
	var underWay, status atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if n := underWay.Add(1); n > 2 || r.Header.Get("Idempotency-Key") == "" {
			t.Errorf("%d requests at once, or one with no key", n)
		}
		body, _ := io.ReadAll(r.Body)
		underWay.Add(-1)
		switch {
		case status.Load() != 0:
			w.WriteHeader(int(status.Load()))
		case string(body) == `{"id":2}`:
			w.WriteHeader(http.StatusNotFound)
		default:
			say(w, `{"echo":%s}`, body)
		}
	})
	p := harness.NewProject(t, fmt.Sprintf(`
connection "api" { url = %q }
schema "answer" { echo = string }
job "ask" {
  source "row_generator" "rows" {
    rows = 3
    column "id" { type = int64 }
  }
  stage "rest" "asked" {
    input      = source.rows
    connection = connection.api
    body       = ["id"]
    schema     = schema.answer
    on_miss    = "continue"
    on_reject  = "drop"
    parallel   = 2
  }
  target "file" "out" {
    input  = stage.asked
    path   = "out.csv"
    header = false
  }
}`, url))
	p.Succeeds("ask")
	harness.Equal(t, "1,\"{\"\"id\"\":1}\"\n2,\n3,\"{\"\"id\"\":3}\"\n", p.Read("out.csv"))
	status.Store(http.StatusForbidden) // which is no fault of a row, and so is not dropped
	p.Fails("403", "ask")
}

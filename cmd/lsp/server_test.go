package lsp

import (
	"errors"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"
)

func (e *editor) refuses(code int64, method string, params any) {
	e.Helper()
	if refusal, ok := errors.AsType[*jsonrpc2.Error](e.conn.Call(e.Context(), method, params, nil)); !ok || refusal.Code != code {
		e.Errorf("%s: got %v, want the code %d", method, refusal, code)
	}
}

func TestLifecycle(t *testing.T) {
	e := connect(t, Options{})
	e.refuses(notInitialized, "textDocument/hover", object{})
	e.initialize()
	e.refuses(jsonrpc2.CodeMethodNotFound, "textDocument/rename", object{})
	e.refuses(jsonrpc2.CodeInvalidParams, "textDocument/hover", object{"position": "here"})
	e.refuses(jsonrpc2.CodeInvalidParams, "textDocument/hover", nil)
	e.notify("$/cancelRequest", object{"id": 1})
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": "untitled:1", "text": "job"}})
	for _, uri := range []string{"untitled:1", e.uri("never-opened.hcl"), "%"} {
		var items []item
		e.call("textDocument/completion", object{"textDocument": object{"uri": uri}, "position": object{"line": 9, "character": 9}}, &items)
		equal(t, []item{}, items)
	}
	e.call("shutdown", nil, nil)
	e.refuses(jsonrpc2.CodeInvalidRequest, "textDocument/hover", object{})
	e.notify("exit", nil)
	must(t, <-e.ended)
}

func TestAnExitWithNoShutdownFails(t *testing.T) {
	asked, cut := start(t), start(t)
	asked.notify("exit", nil)
	must(t, cut.conn.Close())
	if <-asked.ended == nil || <-cut.ended == nil {
		t.Error("it ended as if all were well")
	}
}

func TestFormatting(t *testing.T) {
	e := start(t)
	for _, c := range []struct {
		text, want string
		edits      int
	}{
		{"schema \"é😀\" {\na=string # 😀\n  long = date\n}", "schema \"é😀\" {\n  a    = string # 😀\n  long = date\n}", 1},
		{"schema \"a\" {\r\na=string\r\n}\r\n", "schema \"a\" {\r\n  a = string\r\n}\r\n", 1},
		{sound, sound, 0},
		{"schema \"a\" {\na=string(\n", "schema \"a\" {\na=string(\n", 0},
	} {
		var edits []protocol.TextEdit
		e.call("textDocument/formatting", e.edit("main.hcl", c.text), &edits)
		equal(t, c.want, applied(c.text, edits...))
		equal(t, c.edits, len(edits))
	}
}

func TestNothingIsReachedOrRun(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = listener.Close() }()
	e := start(t, "shared.hcl", strings.NewReplacer("ADDRESS", listener.Addr().String(), `{ url = "sqlite:warehouse.db" }`, "{\n"+
		`url = "postgres://etl@`+listener.Addr().String()+`/dw"`+"\npassword = secret(\"env:PARTITA_NEVER_SET\")\n}").Replace(shared+`module "far" {
  source = "https://ADDRESS/far.git"
  ref    = "v1"
}`))
	text := inJob("source \"database\" \"d\" {\nconnection = connection.warehouse\ntable = \"t\"\nschema = schema.order\non_reject = \"fail\"\nselect = [\"i‸d\"]\n}") +
		inSequence(`step "command" "c" { run = ["touch", "`+e.dir[:strings.LastIndex(e.dir, "/")]+`/ran"] }`)
	equal(t, []string{"id", "customer", "amount"}, labels(e.complete("main.hcl", text)))
	e.checked("main.hcl")
	e.await(func() bool { return len(e.diagnostics["shared.hcl"].Diagnostics) > 0 })
	equal(t, "module-unavailable", e.diagnostics["shared.hcl"].Diagnostics[0].Code)

	must(t, listener.(*net.TCPListener).SetDeadline(time.Now().Add(10*time.Millisecond)))
	if _, err := listener.Accept(); err == nil {
		t.Error("something connected")
	}
	if _, err := os.Stat(e.dir + "/../ran"); err == nil {
		t.Error("the step was run")
	}
}

// tries asks everything at a text's caret. A fault that the server has survived fails the test too.
func (e *editor) tries(text string) {
	e.Helper()
	at := e.edit("main.hcl", text)
	for _, method := range []string{"completion", "hover", "definition", "formatting"} {
		if err := e.conn.Call(e.Context(), "textDocument/"+method, at, nil); err != nil {
			e.Fatalf("%s: %v\n%.2000s", method, err, text)
		}
	}
	for _, d := range e.checked("main.hcl").Diagnostics {
		if d.Code == "" {
			e.Fatalf("%s\n%.2000s", d.Message, text)
		}
	}
}

func TestEveryKeystrokeOfAJob(t *testing.T) {
	e := start(t, "shared.hcl", shared)
	typed := "stage \"transformer\" \"t\" {\n    input = source.orders\n    sort = [desc(\"id\")]\n    columns { x = \"sum(id) + length('\\\"')\" }\n    description = <<-E\n      ${param.day}\n    E\n  }"
	for i := range typed {
		e.tries(inJob(typed[:i] + caret))
	}
}

func TestNestingWithoutEnd(t *testing.T) {
	e := start(t, "shared.hcl", shared)
	for _, level := range []string{"[", "f(", "{a=", "!", "1?", `"${`, "a[*]", "1+"} {
		e.edit("main.hcl", inStage("filter", "where = "+strings.Repeat(level, 11_000)))
		if found := e.checked("main.hcl").Diagnostics; len(found) != 1 || !strings.Contains(found[0].Message, "nested more than") {
			t.Errorf("%s: %.200v", level, found)
		}
	}
	e.tries(strings.Repeat("a {\n", 11_000) + caret)
	e.tries(inStage("filter", "where = "+strings.Repeat("[", 11_000)+caret))
	e.tries(inStage("filter", `where = "`+strings.Repeat("(", 11_000)+caret+`"`))
}

func FuzzAnyText(f *testing.F) {
	for _, c := range completionCases {
		f.Add(c.text)
	}
	for _, odd := range []string{"\x00‸", "\ufeff‸", "a = ‸\r\r\n\r", `"‸`, `a "\‸`, "/*‸", "a = <<E\n‸", "}‸{", "\xff\xfe‸=", `a = "${‸}}}"`, "a = )‸]"} {
		f.Add(odd)
	}
	f.Fuzz(func(t *testing.T, text string) { start(t, "shared.hcl", shared).tries(text) })
}

package sequence

import (
	"cmp"
	"net/http"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema/lazy"
)

func httpKind() Kind {
	return Kind{
		Name: "http", New: func() Spec { return &HTTP{} },
		Doc: "Makes a request, with the delivery's id as its Idempotency-Key. A 2xx status is ok, and 408, 425, 429, 500, 502, 503 and 504 are temporary. " +
			"A redirect is not followed. Its `code` is the status, and its `output` the response's body.",
		Example: `step "http" "refresh" {
  url     = "https://reports.example.com/refresh/${param.day}"
  headers = { Authorization = "Bearer ${secret("env:REPORTS_TOKEN")}" }
  json    = { day = param.day }
  retries = 5
}`,
	}
}

// HTTP is a step that makes a request.
type HTTP struct {
	URL     lang.Template  `hcl:"url,required" doc:"A value that is put in after the host is escaped, so it stays one part of the path or the query."`
	Method  lang.Choice    `hcl:"method" choices:"GET POST PUT PATCH DELETE" doc:"POST by default if there is a body, and otherwise GET."`
	Headers lang.Templates `hcl:"headers" doc:"Headers to add."`
	JSON    lang.JSON      `hcl:"json" doc:"A value to send as JSON."`
	Body    lang.Text      `hcl:"body" doc:"In place of json, text to send as it is."`
	CAFile  lang.Text      `hcl:"ca_file" doc:"Certificates to trust in place of the system's."`
	Common
}

var webScheme = lazy.Regexp(`^https?://`)

func (h *HTTP) derive(d *deriving) {
	h.gives = []Value{outputValue}
	h.addSecrets(h.URL)
	h.addSecrets(h.Headers.Values...)
	d.eitherOf(h.JSON.Attr, h.Body.Attr, "json or body", false)
	if h.Method.Value == "" && (h.JSON.Set || h.Body.Set) {
		h.Method.Value = http.MethodPost
	}
	h.Method.Value = cmp.Or(h.Method.Value, http.MethodGet)
	if text := h.URL.String(); h.URL.OK() && !webScheme().MatchString(text) && (len(h.URL.Parts) == 0 || h.URL.Parts[0].Literal) {
		d.diags.Error(diag.InvalidValue, h.URL.At, "this is not an HTTP URL").WithFix("Start it with https://.")
	}
}

// Describe implements Spec.
func (h *HTTP) Describe() string { return h.Method.Value + " " + h.URL.String() }

package sequence

import (
	"net/mail"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

func mailKind() Kind {
	return Kind{
		Name: "mail", New: func() Spec { return &Mail{} },
		Doc: "Sends plain text, with the delivery's id in its Message-ID. `smtp://HOST` is port 587 with STARTTLS, and `smtps://HOST` port 465. " +
			"The certificate is checked, against `?ca_file=PATH` if the URL has one. Only `?tls=none` sends without TLS.",
		Example: `step "mail" "tell" {
  connection = connection.mail
  from       = "etl@example.com"
  to         = ["finance@example.com"]
  subject    = "Loaded ${param.day}"
  attach     = ["out/review.csv"]
}`,
	}
}

// Mail is a step that sends one.
type Mail struct {
	Connection lang.ConnectionRef `hcl:"connection,required" doc:"The SMTP server, as connection.NAME."`
	From       lang.Text          `hcl:"from,required" doc:"The sender's address."`
	To         lang.Texts         `hcl:"to,required" doc:"The recipients' addresses."`
	Cc         lang.Texts         `hcl:"cc" doc:"Those who get a copy."`
	Subject    lang.Text          `hcl:"subject,required" doc:"A line break in it becomes a space."`
	Body       lang.Text          `hcl:"body" doc:"The text."`
	Attach     lang.Texts         `hcl:"attach" doc:"Files to attach."`
	Common

	Server *url.URL
}

func (m *Mail) derive(d *deriving) {
	if m.To.OK() && len(m.To.Items) == 0 {
		d.diags.Error(diag.InvalidValue, m.To.At, "the mail is for nobody").WithFix("List an address.")
	}
	for _, list := range []lang.Texts{{Attr: m.From.Attr, Items: []string{m.From.Value}, Unknown: m.From.Unknown}, m.To, m.Cc} {
		for _, address := range list.Items {
			if _, err := mail.ParseAddress(address); err != nil && list.OK() && !list.Unknown {
				d.diags.Error(diag.InvalidValue, list.At, "%q is not one mail address", address).WithFix("Write it as name@example.com.")
			}
		}
	}
	if !m.Connection.OK() {
		return
	}
	server := m.Connection.Server
	if m.Secrets = []secret.Ref{secret.Ref(server.Password.Value)}; server.URL.Unknown {
		return
	}
	m.Server = MailServer(server, m.Connection.At, d.diags)
}

// MailServer checks that a server, which is used somewhere, takes mail.
func MailServer(server *lang.Server, used hcl.Range, diags *diag.List) *url.URL {
	address, err := url.Parse(server.URL.Value)
	if err != nil || !isMailServer(address) {
		diags.Error(diag.InvalidValue, server.URL.At, "this is not the URL of a mail server").
			WithFix("Write smtp://HOST:PORT or smtps://HOST:PORT, with ?ca_file=PATH or ?tls=none if need be.").WithNote(used, "it is used as one here")
	}
	return address
}

func isMailServer(u *url.URL) bool {
	for name, values := range u.Query() {
		if name != "ca_file" && (name != "tls" || values[0] != "none" || u.Scheme != "smtp") {
			return false
		}
	}
	return (u.Scheme == "smtp" || u.Scheme == "smtps") && u.Hostname() != ""
}

// Describe implements Spec.
func (m *Mail) Describe() string {
	return "to " + strings.Join(slices.Concat(m.To.Items, m.Cc.Items), ", ") + ": " + m.Subject.Value
}

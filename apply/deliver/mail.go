package deliver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/trust"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/sequence"
)

// Mail hands a mail to its server.
func (c *Courier) Mail(ctx context.Context, p Parcel, spec *sequence.Mail) (*sequence.Outcome, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := cmp.Or(message.From(spec.From.Value), message.To(spec.To.Items...), message.Cc(spec.Cc.Items...)); err != nil {
		return nil, err
	}
	message.Subject(strings.Join(strings.Fields(spec.Subject.Value), " "))
	message.SetMessageIDWithValue(p.ID + "@partita.invalid")
	message.SetBodyString(mail.TypeTextPlain, spec.Body.Value)
	for _, name := range spec.Attach.Items {
		file, err := os.Open(files.Resolve(c.Vault.Root, name))
		if err != nil {
			return nil, fmt.Errorf("cannot attach %s: %w", name, files.Cause(err))
		}
		defer func() { _ = file.Close() }()
		message.AttachReadSeeker(filepath.Base(name), file)
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := c.mailClient(ctx, spec.Server, spec.Connection.Server)
	if err != nil {
		return nil, err
	}
	// Once the server has taken the mail, a failed farewell changes nothing.
	if err := client.DialAndSendWithContext(ctx, message); !message.IsDelivered() {
		return mailFailure(fmt.Errorf("cannot send through %s: %w", spec.Server.Host, cmp.Or(context.Cause(ctx), err)))
	}
	return &sequence.Outcome{Status: sequence.OK}, nil
}

func mailFailure(err error) (*sequence.Outcome, error) {
	o := &sequence.Outcome{}
	sending, wasSending := errors.AsType[*mail.SendError](err)
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		o.Code = reply.Code
	} else if o.Code = sending.ErrorCode(); wasSending && o.Code == 0 && sending.Reason != mail.ErrWriteContent { // no reply came
		return o, fault.Temporary(err)
	}
	if o.Code/100 == 4 {
		return o, fault.Temporary(err)
	}
	return o, fault.OfNetwork(err)
}

// GreetMailServer signs in, and sends nothing.
func (c *Courier) GreetMailServer(ctx context.Context, address *url.URL, server *lang.Server) error {
	client, err := c.mailClient(ctx, address, server)
	if err == nil {
		err = client.DialWithContext(ctx)
	}
	if err != nil {
		return err
	}
	return client.Close()
}

func (c *Courier) mailClient(ctx context.Context, address *url.URL, server *lang.Server) (*mail.Client, error) {
	config, err := trust.Config(c.Vault.Root, address.Query().Get("ca_file"))
	if err != nil {
		return nil, err
	}
	config.ServerName = address.Hostname()
	port, policy, implicit := mail.DefaultPortTLS, mail.TLSMandatory, address.Scheme == "smtps"
	if implicit {
		port, policy = mail.DefaultPortSSL, mail.NoTLS
	} else if address.Query().Has("tls") {
		port, policy = mail.DefaultPort, mail.NoTLS
	}
	if stated, err := strconv.Atoi(address.Port()); err == nil {
		port = stated
	}
	// The library heeds a context only while it connects.
	dial := func(connecting context.Context, network, host string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(connecting, network, host)
		if err != nil {
			return nil, err
		}
		if context.AfterFunc(ctx, func() { _ = conn.Close() }); implicit {
			return tls.Client(conn, config), nil
		}
		return conn, nil
	}
	options := []mail.Option{mail.WithPort(port), mail.WithTLSPolicy(policy), mail.WithTLSConfig(config), mail.WithTimeout(2 * time.Minute), mail.WithDialContextFunc(dial)}
	if user := cmp.Or(server.User.Value, address.User.Username()); user != "" {
		password, err := c.Vault.Read(secret.Ref(server.Password.Value))
		if err != nil {
			return nil, err
		}
		method := mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover)
		if implicit { // it cannot tell that our connection is encrypted, and so would not offer these
			method = mail.WithOpportunisticSMTPAuth(mail.SMTPAuthSCRAMSHA256, mail.SMTPAuthPlain, mail.SMTPAuthLogin, mail.SMTPAuthCramMD5)
		}
		options = append(options, method, mail.WithUsername(user), mail.WithPassword(password))
	}
	return mail.NewClient(address.Hostname(), options...)
}

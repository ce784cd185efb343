// Package queue reads and writes the queues of a broker that speaks AMQP 1.0.
package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/partita-etl/partita/engine/broker"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
)

// Form is that of a broker's URL.
var Form = broker.Form{Schemes: []string{"amqp"}, Options: map[string][]string{"tls": broker.TLSChoices, "vhost": nil}}

// Queue is one of a broker's.
type Queue struct {
	Endpoint broker.Endpoint `json:"endpoint"`
	Name     string          `json:"name"`
}

// Identity is the same for each name of one queue, as far as its URL shows.
func (q Queue) Identity() string {
	identity := "the queue " + q.Name + " of " + q.Endpoint.Identity(Form)
	if a, _ := Form.Parse(q.Endpoint.URL); a.Options.Has("vhost") {
		identity += ", in " + a.Options.Get("vhost")
	}
	return identity
}

func (q Queue) failed(err error) error {
	if err == nil {
		return nil
	}
	named := q.Endpoint.Failed(fmt.Errorf("the queue %s: %w", q.Name, err))
	if lost, ok := errors.AsType[*amqp.ConnError](err); ok && lost.RemoteErr == nil {
		return fault.Temporary(named)
	}
	return named
}

// answerTimeout is how long a broker may take to answer anything.
const answerTimeout = 2 * time.Minute

var errNoAnswer = fault.Temporary(fmt.Errorf("the broker has not answered for %s", answerTimeout))

func promptly(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
}

// session is a connection with its one session, and must be closed.
type session struct {
	*amqp.Session
	conn *amqp.Conn
	wire *gathering
}

func connect(ctx context.Context, e broker.Endpoint, vault *secret.Vault) (*session, error) {
	access, err := e.Access(Form, vault)
	if err != nil {
		return nil, err
	}
	ctx, stop := promptly(ctx)
	defer stop()
	server := url.URL{Host: access.Hosts[0]}
	options, port := &amqp.ConnOptions{HostName: server.Hostname(), SASLType: amqp.SASLTypeAnonymous()}, "5672"
	if access.User != "" {
		options.SASLType = amqp.SASLTypePlain(access.User, access.Password)
	} else if access.Options.Has("cert_file") {
		options.SASLType = amqp.SASLTypeExternal("")
	}
	if access.Options.Has("vhost") {
		options.HostName = "vhost:" + access.Options.Get("vhost")
	}
	if access.UsesTLS(server.Hostname()) {
		port = "5671"
	}
	wire, err := access.Dial(ctx, "tcp", net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), port)))
	if err != nil {
		return nil, e.Failed(err)
	}
	s := &session{wire: gather(wire)}
	defer context.AfterFunc(ctx, func() { _ = wire.Close() })() // the library's handshake heeds only a deadline
	if s.conn, err = amqp.NewConn(ctx, s.wire, options); err != nil {
		_ = s.wire.Close()
	} else if s.Session, err = s.conn.NewSession(ctx, nil); err != nil {
		s.close()
	}
	return s, e.Failed(err)
}

func (s *session) close() { _ = s.conn.Close() }

// Ping fails unless the broker lets the connection in.
func Ping(ctx context.Context, e broker.Endpoint, vault *secret.Vault) error {
	s, err := connect(ctx, e, vault)
	if err == nil {
		s.close()
	}
	return err
}

func (s *session) isRabbit() bool { return s.conn.Properties()["product"] == "RabbitMQ" }

// address returns what the broker calls a queue.
func (s *session) address(name string) string {
	if s.isRabbit() && !strings.HasPrefix(name, "/") {
		return "/queues/" + strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
	}
	return name
}

// asQueue keeps IBM MQ from taking an address for a topic's.
var asQueue = []string{"queue"}

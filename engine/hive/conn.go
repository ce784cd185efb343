// Package hive is a client of HiveServer2, over Thrift's binary transport. It knows no SQL.
//
// It uses only gohive's generated messages. That library's own client brings in the metastore's too, which are eight times as large.
package hive

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"

	"github.com/partita-etl/partita/engine/fault"
)

// Config is how to reach a server.
type Config struct {
	Address, User, Password, Database string
	TLS                               *tls.Config // nil for plain text
	NoSASL                            bool
}

// Conn is one session, for one goroutine at a time.
type Conn struct {
	// Server is what it calls itself, such as "Apache Hive" or "Spark SQL".
	Server string

	socket  net.Conn
	client  *hiveserver.TCLIServiceClient
	session *hiveserver.TSessionHandle
	broken  error // after which replies may be out of step with calls
}

// Error is a call that the server refused.
type Error struct{ State, Message string }

func (e *Error) Error() string { return e.Message }

const (
	connectTimeout = 60 * time.Second
	// patience is how long an interrupted call may take to end by itself, after which the server can still be told to stop.
	patience     = 6 * time.Second
	mostReplying = 1 << 30
)

// Dial opens a session.
func Dial(ctx context.Context, config Config) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", config.Address)
	if err != nil {
		return nil, fault.OfNetwork(err)
	}
	if config.TLS != nil {
		socket = tls.Client(socket, config.TLS)
	}
	c := &Conn{socket: socket}
	if err := c.open(ctx, config); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) open(ctx context.Context, config Config) error {
	limits := &thrift.TConfiguration{MaxMessageSize: mostReplying, MaxFrameSize: mostReplying}
	var transport thrift.TTransport = thrift.NewStreamTransportRW(c.socket)
	if !config.NoSASL {
		if err := c.guard(ctx, func() error { return authenticate(c.socket, config.User, config.Password) }); err != nil {
			return err
		}
		transport = thrift.NewTFramedTransportConf(transport, limits)
	}
	protocol := thrift.NewTBinaryProtocolConf(transport, limits)
	c.client = hiveserver.NewTCLIServiceClient(thrift.NewTStandardClient(protocol, protocol))
	request := &hiveserver.TOpenSessionReq{ClientProtocol: hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V8, Username: &config.User}
	if config.Database != "" {
		request.Configuration = map[string]string{"use:database": config.Database}
	}
	opened, err := call(ctx, c, c.client.OpenSession, request)
	if err != nil {
		return err
	}
	if c.session = opened.SessionHandle; opened.ServerProtocolVersion < hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V6 {
		return errors.New("the server is older than Hive 0.13")
	}
	info, err := call(ctx, c, c.client.GetInfo, &hiveserver.TGetInfoReq{SessionHandle: c.session, InfoType: hiveserver.TGetInfoType_CLI_DBMS_NAME})
	if err == nil && info.InfoValue != nil {
		c.Server = info.InfoValue.GetStringValue()
	}
	return err
}

// authenticate is SASL's PLAIN, as Thrift frames it. A server that checks nothing still wants a name and a password.
func authenticate(socket io.ReadWriter, user, password string) error {
	const start, ok, complete, longestReply = 1, 2, 5, 4096
	message := func(status byte, body string) []byte {
		return append(binary.BigEndian.AppendUint32([]byte{status}, uint32(len(body))), body...)
	}
	if _, err := socket.Write(append(message(start, "PLAIN"), message(ok, "\x00"+cmp.Or(user, "anonymous")+"\x00"+cmp.Or(password, "anonymous"))...)); err != nil {
		return err
	}
	var head [5]byte
	if _, err := io.ReadFull(socket, head[:]); err != nil {
		return fmt.Errorf("the server did not answer the login; check that it is HiveServer2 in binary mode, and whether it uses TLS: %w", err)
	}
	length := binary.BigEndian.Uint32(head[1:])
	if head[0] > complete || length > longestReply {
		return errors.New("the answer to the login is not SASL; check that the server is HiveServer2 in binary mode, and whether it uses TLS")
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(socket, body); err != nil || head[0] == complete {
		return err
	}
	return fmt.Errorf("the server refused the login: %q", body)
}

// guard runs an exchange, which the context's end cuts short.
func (c *Conn) guard(ctx context.Context, exchange func() error) error {
	if err := cmp.Or(context.Cause(ctx), c.broken); err != nil {
		return err
	}
	hurried := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(hurried)
		_ = c.socket.SetDeadline(time.Now().Add(patience)) // a closed socket needs none
	})
	defer func() {
		if !stop() {
			<-hurried
			_ = c.socket.SetDeadline(time.Time{})
		}
	}()
	if err := exchange(); err != nil {
		c.broken = cmp.Or(context.Cause(ctx), fault.OfNetwork(err))
	}
	return c.broken
}

type reply interface{ GetStatus() *hiveserver.TStatus }

// call makes one, and turns a status of failure into an Error.
func call[Request any, Reply reply](ctx context.Context, c *Conn, method func(context.Context, Request) (Reply, error), request Request) (answer Reply, _ error) {
	if err := c.guard(ctx, func() (err error) {
		answer, err = method(context.WithoutCancel(ctx), request)
		return err
	}); err != nil {
		return answer, err
	}
	if status := answer.GetStatus(); status.StatusCode > hiveserver.TStatusCode_STILL_EXECUTING_STATUS {
		return answer, errorOf(status.GetSqlState(), cmp.Or(status.GetErrorMessage(), status.StatusCode.String()))
	}
	return answer, nil
}

// errorOf keeps a message's first line. Stack traces and the statement, which may hold rows, follow it.
func errorOf(state, message string) *Error {
	const longest = 1000
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	return &Error{state, strings.ToValidUTF8(message[:min(len(message), longest)], "")}
}

// tidy makes a call whose failure changes nothing, even after the work has been interrupted.
func tidy[Request any, Reply reply](c *Conn, method func(context.Context, Request) (Reply, error), request Request) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, _ = call(ctx, c, method, request)
}

// Close ends the session, and any statement of it.
func (c *Conn) Close() {
	if c.session != nil {
		tidy(c, c.client.CloseSession, &hiveserver.TCloseSessionReq{SessionHandle: c.session})
	}
	_ = c.socket.Close() // nothing is left to be sent
}

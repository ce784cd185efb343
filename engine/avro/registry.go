package avro

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/partita-etl/partita/engine/broker"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/schema"
)

// RegistryForm is that of a schema registry's URL.
var RegistryForm = broker.Form{Schemes: []string{"http", "https"}, Path: true}

// Registry is a schema registry with Confluent's API. It is safe for concurrent use, and must be closed.
type Registry struct {
	endpoint broker.Endpoint
	http     *http.Client
	client   *sr.Client

	mu    sync.Mutex
	known map[uint32]*Schema // nil for an ID that is no Avro schema's
}

// OpenRegistry asks nothing of it yet.
func OpenRegistry(e broker.Endpoint, vault *secret.Vault) (*Registry, error) {
	access, err := e.Access(RegistryForm, vault)
	if err != nil {
		return nil, err
	}
	r := &Registry{endpoint: e, known: map[uint32]*Schema{}, http: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: access.TLS}, Timeout: time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error {
			return errors.New("it redirects, and credentials are not sent on")
		},
	}}
	options := []sr.ClientOpt{sr.URLs(access.Scheme + "://" + access.Hosts[0] + access.Path), sr.HTTPClient(r.http), sr.UserAgent("partita")}
	if access.User != "" {
		options = append(options, sr.BasicAuth(access.User, access.Password))
	}
	r.client, err = sr.NewClient(options...)
	return r, err
}

// Close ends its connections.
func (r *Registry) Close() { r.http.CloseIdleConnections() }

func isError(err error, kinds ...*sr.Error) bool {
	response, answered := errors.AsType[*sr.ResponseError](err)
	return answered && slices.Contains(kinds, response.SchemaError())
}

// Check fails unless a subject would take a schema. It changes nothing.
func (r *Registry) Check(ctx context.Context, subject, text string) error {
	const latest = -1
	if _, err := r.client.LookupSchema(ctx, subject, sr.Schema{Schema: text}); !isError(err, sr.ErrSchemaNotFound, sr.ErrSubjectNotFound) {
		return r.endpoint.Failed(err)
	}
	result, err := r.client.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), subject, latest, sr.Schema{Schema: text})
	if isError(err, sr.ErrSubjectNotFound, sr.ErrVersionNotFound) {
		return nil
	} else if err == nil && !result.Is {
		err = fmt.Errorf("the subject %s does not take the schema %s: %q", subject, text, result.Messages)
	}
	return r.endpoint.Failed(err)
}

// Header returns what stands before each body of a schema. It registers that, unless the subject has it.
func (r *Registry) Header(ctx context.Context, subject, text string) ([]byte, error) {
	const unstated = -1
	found, err := r.client.LookupSchema(ctx, subject, sr.Schema{Schema: text})
	if isError(err, sr.ErrSchemaNotFound, sr.ErrSubjectNotFound) {
		found.ID, err = r.client.RegisterSchema(ctx, subject, sr.Schema{Schema: text}, unstated, unstated)
	}
	return binary.BigEndian.AppendUint32([]byte{0}, uint32(found.ID)), r.endpoint.Failed(err)
}

func (r *Registry) schema(ctx context.Context, id uint32) (*Schema, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s, asked := r.known[id]; asked {
		return s, nil
	}
	found, err := r.client.SchemaByID(ctx, int(int32(id)))
	if isError(err, sr.ErrSchemaNotFound) || err == nil && found.Type != sr.TypeAvro {
		r.known[id] = nil
		return nil, nil
	}
	var texts []string
	if err == nil {
		texts, err = r.withReferences(ctx, found, map[sr.SchemaReference]bool{})
	}
	var s *Schema
	if err == nil {
		s, err = Parse(texts...)
	}
	if err != nil {
		return nil, r.endpoint.Failed(fmt.Errorf("schema %d: %w", id, err))
	}
	r.known[id] = s
	return s, nil
}

// withReferences returns the texts of all that a schema refers to, and then its own.
func (r *Registry) withReferences(ctx context.Context, s sr.Schema, seen map[sr.SchemaReference]bool) (texts []string, _ error) {
	for _, reference := range s.References {
		if reference.Name = ""; seen[reference] {
			continue
		}
		seen[reference] = true
		other, err := r.client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), reference.Subject, reference.Version)
		if err != nil {
			return nil, err
		}
		more, err := r.withReferences(ctx, other.Schema, seen)
		if texts = append(texts, more...); err != nil {
			return nil, err
		}
	}
	return append(texts, s.Schema), nil
}

// HeaderBytes is the size of what Header returns.
const HeaderBytes = 5

var noHeader = malformed("does not start with a zero byte and the ID of a schema")

// Decoder is one worker's.
type Decoder struct {
	Registry *Registry

	id   uint32
	last *Schema
}

// AppendJSON appends the value of a body that has its header. An error is the registry's, and says nothing of the body.
func (d *Decoder) AppendJSON(ctx context.Context, dst, body []byte) (_ []byte, _ *schema.Problem, err error) {
	if len(body) < HeaderBytes || body[0] != 0 {
		return dst, noHeader, nil
	}
	if id := binary.BigEndian.Uint32(body[1:]); d.last == nil || id != d.id {
		if d.last, err = d.Registry.schema(ctx, id); d.last == nil {
			return dst, &schema.Problem{Reason: "unknown_schema", Cause: fmt.Sprintf("names the Avro schema %d, which the registry does not have", id)}, err
		}
		d.id = id
	}
	dst, problem := d.last.AppendJSON(dst, body[HeaderBytes:])
	return dst, problem, nil
}

package stage

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// InStore is embedded by the spec of whatever has a path that may be in a file store.
type InStore struct {
	Connection lang.ConnectionRef `hcl:"connection" doc:"A file store (S3, SFTP or HDFS) that the path is in, as connection.NAME. By default the path is on this machine."`
}

// StoreOf returns the store, if there is one, and checks that some paths stay within its folder.
func (i *InStore) StoreOf(diags *diag.List, paths ...*lang.Text) *store.Endpoint {
	if !i.Connection.OK() {
		return nil
	}
	e := StoreEndpoint(i.Connection.Server, i.Connection.At, diags)
	for _, path := range paths {
		if !path.OK() || path.Unknown || path.Value == "" {
			continue
		} else if err := e.CheckName(path.Value); err != nil {
			diags.Error(diag.InvalidValue, path.At, "%s", err).WithFix("Write a path from that folder, such as in/orders.csv.")
		}
	}
	return &e
}

// StoreEndpoint checks that a server, which is used somewhere, is a file store.
func StoreEndpoint(server *lang.Server, used hcl.Range, diags *diag.List) store.Endpoint {
	e := store.Endpoint{Name: server.Name, URL: server.URL.Value, User: server.User.Value, Password: secret.Ref(server.Password.Value), PrivateKey: secret.Ref(server.PrivateKey.Value)}
	if err := e.Check(); err != nil && !server.URL.Unknown {
		diags.Error(diag.InvalidValue, server.URL.At, "%s", err).
			WithFix("Write s3://BUCKET/PREFIX, sftp://USER@HOST/FOLDER or hdfs://HOST:PORT/FOLDER, as docs/stores.md says.").WithNote(used, "it is used as a file store here")
	}
	return e
}

// storeOf is StoreOf for a stage. One that is bound to a file has none.
func (s *Stage) storeOf(spec *InStore, paths ...*lang.Text) *store.Endpoint {
	if _, bound := s.bound(); bound {
		return nil
	}
	e := spec.StoreOf(s.diags(), paths...)
	if e != nil {
		s.Secrets = append(s.Secrets, e.Secrets()...)
	}
	return e
}

// Locate returns where a path leads: to a place in a store or, with none, from the project's root.
func Locate(in *store.Endpoint, root, path string) string {
	if in != nil {
		return in.Locate(path)
	}
	return files.Resolve(root, path)
}

// Shown returns a path as the job has it or, in a store, its place there.
func Shown(in *store.Endpoint, path string) string {
	if in != nil {
		return in.Locate(path)
	}
	return path
}

package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
)

// Store is a folder of a file store that is a test's own. Its files are removed at the end.
type Store struct {
	testing.TB
	*store.Client
}

// NewStore returns a new folder within that of an endpoint.
func NewStore(t testing.TB, e store.Endpoint) *Store {
	address, err := url.Parse(e.URL)
	Must(t, err)
	address.Path += "/partita_test_" + strings.ToLower(rand.Text()[:8])
	e.Name, e.URL = "connection.store", address.String()
	s := &Store{t, store.NewClient(e, &secret.Vault{}, nil)}
	t.Cleanup(func() {
		left, _ := s.Match(context.Background(), "**")
		for _, info := range left {
			Must(t, s.Remove(context.Background(), info.Name))
		}
		s.Close()
	})
	return s
}

// S3 returns the endpoint that a variable names.
func S3(t testing.TB, variable string) store.Endpoint {
	e := store.Endpoint{URL: Server(t, variable)}
	if address, err := url.Parse(e.URL); err == nil && address.User != nil {
		e.Password = Password
	}
	return e
}

// SFTP returns the endpoint that a variable names.
func SFTP(t testing.TB, variable string) store.Endpoint {
	e := store.Endpoint{URL: Server(t, variable), Password: Password}
	if key := os.Getenv("PARTITA_TEST_SFTP_KEY"); key != "" {
		e.Password, e.PrivateKey = "", secret.Ref("file:"+key)
	}
	return e
}

// Attributes returns those of a connection block for it.
func (s *Store) Attributes() string {
	text := fmt.Sprintf("url = %q\n", s.URL)
	for name, ref := range map[string]secret.Ref{"password": s.Password, "private_key": s.PrivateKey} {
		if ref != "" {
			text += fmt.Sprintf("%s = secret(%q)\n", name, ref)
		}
	}
	return text
}

// Connection returns the block of connection.store.
func (s *Store) Connection() string { return "connection \"store\" {\n" + s.Attributes() + "}\n" }

// Server returns the HOST:PORT that its URL states, if any.
func (s *Store) Server() string {
	address, err := url.Parse(s.URL)
	if Must(s.TB, err); address.Query().Has("endpoint") {
		address, err = url.Parse(address.Query().Get("endpoint"))
	}
	if Must(s.TB, err); address.Port() == "" {
		return ""
	}
	return address.Host
}

// Via returns the same folder, by way of a proxy.
func (s *Store) Via(via func(server string) string) *Store {
	e := s.Endpoint
	if server := s.Server(); server != "" {
		e.URL = strings.Replace(e.URL, server, via(server), 1)
	}
	other := &Store{s.TB, store.NewClient(e, &secret.Vault{}, nil)}
	s.Cleanup(other.Close)
	return other
}

// Write creates a file.
func (s *Store) Write(name, content string) {
	s.Helper()
	Must(s.TB, s.Put(s.Context(), name, strings.NewReader(content)))
}

// Read returns a file's content.
func (s *Store) Read(name string) string {
	s.Helper()
	info, err := s.Stat(s.Context(), name)
	if Must(s.TB, err); !info.Exists {
		s.Fatalf("the store has no %s", name)
	}
	handle := s.Objects(s.Context(), info)[0].Open(files.Forward)
	content, err := io.ReadAll(io.NewSectionReader(handle, 0, info.Size))
	Must(s.TB, err)
	Must(s.TB, handle.Close())
	return string(content)
}

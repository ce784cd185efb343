// Package trust says which servers need TLS, and how their certificates are checked.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"

	"github.com/partita-etl/partita/engine/files"
)

// IsLocal reports whether a host is this machine, which alone may be spoken to in plain text unasked.
func IsLocal(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Config returns settings that check a server against some certificates or, with no file, against the system's. A relative path starts at root.
func Config(root, caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	certificates, err := os.ReadFile(files.Resolve(root, caFile))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", caFile, files.Cause(err))
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s has no certificate in PEM form", caFile)
	}
	return config, nil
}

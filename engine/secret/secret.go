// Package secret reads passwords and tokens when a run needs them, and keeps them out of what it says.
package secret

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
)

// Ref says where a secret is: env:NAME or file:PATH. It may be shown and stored.
type Ref string

// Vault is the secrets of one run. It is safe for concurrent use.
type Vault struct {
	Root string // relative paths start here

	mu     sync.Mutex
	hidden []string // longest first, so that none leaves a part of another showing
}

// Read returns a secret, which is empty for no reference.
func (v *Vault) Read(ref Ref) (value string, _ error) {
	switch source, name, _ := strings.Cut(string(ref), ":"); source {
	case "env":
		var set bool
		if value, set = os.LookupEnv(name); !set {
			return "", fmt.Errorf("the secret %s has no value: set the environment variable %s", ref, name)
		}
	case "file":
		content, err := os.ReadFile(files.Resolve(v.Root, name))
		if err != nil {
			return "", fmt.Errorf("cannot read the secret %s: %w", ref, files.Cause(err))
		}
		value = strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
	}
	v.Hide(value)
	return value, nil
}

// Hide has a value redacted from now on, and each of its lines.
func (v *Vault) Hide(value string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); line != "" && !slices.Contains(v.hidden, line) {
			v.hidden = append(v.hidden, line)
		}
	}
	slices.SortFunc(v.hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Redact returns a text without the secrets in it.
func (v *Vault) Redact(text string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, value := range v.hidden {
		text = strings.ReplaceAll(text, value, "***")
	}
	return text
}

// RedactError is Redact for an error's message.
func (v *Vault) RedactError(err error) error {
	if err == nil {
		return nil
	}
	return fault.Reworded(err, v.Redact(err.Error()))
}

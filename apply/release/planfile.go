package release

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
)

// planFormat changes when a field changes its meaning or goes.
const planFormat = 1

// Saved is a plan file: all the source that some jobs and sequences need, and the values that they were planned with.
type Saved struct {
	Format      int               `json:"partita_plan"`
	Digest      string            `json:"digest"` // of the file with this empty
	Environment string            `json:"environment"`
	Runs        []string          `json:"runs"` // in this order
	Set         map[string]string `json:"set"`
	Open        []string          `json:"open"` // the parameters that had no value
	Partitions  int               `json:"partitions,omitempty"`
	Strict      bool              `json:"strict,omitempty"`
	Source      source            `json:"source"`
	Releases    []savedRelease    `json:"releases,omitempty"`
}

type savedRelease struct {
	Pin
	Source source `json:"source"`
}

// source keeps a file readable, unless it is not UTF-8.
type source struct {
	Texts  map[string]string `json:"texts"`
	Others map[string][]byte `json:"others,omitempty"`
}

func sourceOf(all lang.Files) source {
	s := source{map[string]string{}, map[string][]byte{}}
	for name, content := range all {
		if utf8.Valid(content) {
			s.Texts[name] = string(content)
		} else {
			s.Others[name] = content
		}
	}
	return s
}

func (s source) load(reading lang.Reading) (*lang.Module, error) {
	all := lang.Files{}
	maps.Copy(all, s.Others)
	for name, text := range s.Texts {
		all[name] = []byte(text)
	}
	return reading.Load(all.FS())
}

// Save returns the plan file of some plans of a deployment. It holds no value that comes from the environment's variables.
func (d *Deployment) Save(working *lang.Module, options plan.Options, plans []*plan.Header) ([]byte, error) {
	s := d.Snapshot(working, options, plans)
	if err := s.CheckSecrets(options); err != nil {
		return nil, err
	}
	s.Digest = s.digest()
	return s.encoded(), nil
}

// Snapshot returns what Save would write, unchecked.
func (d *Deployment) Snapshot(working *lang.Module, options plan.Options, plans []*plan.Header) *Saved {
	s := &Saved{Format: planFormat, Environment: options.Environment.Name, Runs: []string{}, Set: options.Set, Open: []string{}, Partitions: options.Partitions, Strict: options.Strict}
	var units []*lang.Job
	for _, h := range plans {
		s.Runs, units = append(s.Runs, h.Definition.Address()), append(units, h.Definition.WithCalled()...)
		for _, b := range h.Parameters {
			if b.Missing() || b.Hidden() {
				s.Open = append(s.Open, b.Name)
			}
		}
	}
	s.Open, units = slices.Compact(slices.Sorted(slices.Values(s.Open))), plan.WithSetWriters(d.Module, options, units)
	if s.Source = sourceOf(working.Excerpt(nil)); d.Pins == nil {
		s.Source = sourceOf(working.Excerpt(units))
	}
	for _, pin := range d.inUse() {
		own := slices.DeleteFunc(slices.Clone(units), func(j *lang.Job) bool { return d.from[j.Address()] != pin })
		if len(own) > 0 {
			s.Releases = append(s.Releases, savedRelease{pin, sourceOf(own[0].Module.Excerpt(own))})
		}
	}
	return s
}

// CheckSecrets fails unless the plan is fit to be kept. It looks at all that is saved, of which the plans may have used only some.
func (s *Saved) CheckSecrets(options plan.Options) error {
	for name := range options.Set {
		if lang.NamedLikeSecret(name) {
			return fmt.Errorf("--set %s would put a secret in the plan file; give it to apply, or take it from the environment with env()", name)
		}
	}
	options.Set = nil
	sources := []source{s.Source}
	for _, r := range s.Releases {
		sources = append(sources, r.Source)
	}
	for _, saved := range sources {
		m, err := saved.load(lang.Reading{})
		if err != nil {
			return err
		}
		diags, err := sequence.Validate(m, options.In(m))
		if i := slices.IndexFunc(diags, func(d *diag.Diagnostic) bool { return d.Code == diag.LiteralSecret }); i >= 0 {
			return fmt.Errorf("%s:%d has a password or a token, which the plan file would hold; partita validate says more", diags[i].Range.Filename, diags[i].Range.Start.Line)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *Saved) encoded() []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // it is plain data
	return text.Bytes()
}

func (s Saved) digest() string {
	s.Digest = ""
	return fmt.Sprintf("sha256:%x", sha256.Sum256(s.encoded()))
}

// ReadSaved reads a plan file, and refuses one that has been changed.
func ReadSaved(path string) (*Saved, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan file %s: %w", path, files.Cause(err))
	}
	s := &Saved{}
	switch err := json.Unmarshal(text, s); {
	case s.Format > planFormat:
		return nil, fmt.Errorf("%s has format %d, which a later Partita wrote; this one reads up to %d", path, s.Format, planFormat)
	case err != nil || s.Digest != s.digest():
		return nil, fmt.Errorf("%s is damaged, or is not a plan file; make it again with partita plan --out", path)
	}
	return s, nil
}

// Load returns the project as the plan has it, and the options that it was planned with.
// Of the given ones, it keeps the partitions and the values of the parameters that were left open.
func (s *Saved) Load(given plan.Options, environment string) (*Deployment, plan.Options, error) {
	d, err := s.Deployment()
	if err != nil {
		return nil, given, err
	}
	var diags diag.List
	if given.Environment = d.ChooseEnvironment(&diags, environment); given.Environment == nil && environment == "" {
		return nil, given, &apply.Refused{Diagnostics: diags}
	} else if given.Environment == nil || given.Environment.Name != s.Environment {
		return nil, given, fmt.Errorf("the plan was made for the environment %q; say so with --env, or plan again", s.Environment)
	} else if len(given.Bound) > 0 {
		return nil, given, errors.New("--bind would change the plan")
	}
	for _, name := range slices.Sorted(maps.Keys(given.Set)) {
		if !slices.Contains(s.Open, name) {
			return nil, given, fmt.Errorf("--set %s would change the plan, which takes values only for what had none", name)
		}
	}
	given.Set = maps.Clone(given.Set)
	if maps.Copy(given.Set, s.Set); given.Partitions == 0 {
		given.Partitions = s.Partitions
	}
	given.Strict = given.Strict || s.Strict
	return d, given, nil
}

// Deployment returns the project as the plan has it.
func (s *Saved) Deployment() (*Deployment, error) {
	m, err := s.Source.load(lang.Reading{})
	if err != nil || s.Releases == nil {
		return &Deployment{Module: m}, err
	}
	pins, released := make([]Pin, len(s.Releases)), make([][]*lang.Job, len(s.Releases))
	for i, r := range s.Releases {
		version, err := r.Source.load(lang.Reading{Prefix: lang.PrefixOf(r.Commit)})
		if err != nil {
			return nil, err
		}
		pins[i], released[i] = r.Pin, version.Runnables()
	}
	return compose(m, pins, released), nil
}

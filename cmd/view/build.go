package view

// Build is what the program was built from, as far as that is known.
type Build struct {
	Version   string `json:"version"`
	Commit    string `json:"commit,omitempty"`
	Committed string `json:"committed,omitempty"`
	Go        string `json:"go"`
	System    string `json:"system"`
	Tags      string `json:"tags,omitempty"`
}

func (p *page) build(b *Build) {
	if b == nil {
		return
	}
	p.line("partita %s", b.Version)
	if b.Commit != "" {
		p.line("commit %s, of %s", b.Commit, b.Committed)
	}
	p.line("built with %s for %s", b.Go, b.System)
	if b.Tags != "" {
		p.line("tags %s", b.Tags)
	}
}

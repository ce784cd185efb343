package stage

import "github.com/partita-etl/partita/lang"

// decodeGaps refuses a stage's gaps, and reports whether it is of the kind unsupported.
// Such a source or target can still be bound to a file, so that the rest of its job can be tried.
func (s *Stage) decodeGaps(d *lang.Decoder) bool {
	if s.Kind != lang.Unsupported || s.Gaps == nil {
		d.Diags.Add(s.Gaps.Noted())
		return false
	}
	path, isBound := s.bound()
	switch {
	case isBound && s.Role == fileSourceKind.Role:
		var stated struct{ Sourcing }
		d.Decode(s.Body, s.Head, &stated)
		s.Spec = &fileSource{Path: path, Sourcing: stated.Sourcing}
	case isBound && s.Role == fileTargetKind.Role:
		var stated struct {
			OneInput
			Described
		}
		d.Decode(s.Body, s.Head, &stated)
		s.Spec = &fileTarget{Path: path, OneInput: stated.OneInput, Described: stated.Described}
	default:
		d.Diags.Add(s.Gaps.Noted())
		d.FindLinks(s.Body)
	}
	return true
}

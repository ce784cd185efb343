package stage

import (
	"cmp"

	"github.com/partita-etl/partita/engine/cobol"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema/copybook"
)

// Framed is how a complex flat file's records are told apart.
type Framed struct {
	Records              lang.Choice `hcl:"records" choices:"fixed rdw blocked lines counted" doc:"Each has one length (the default); has its length before it; lies so in a block that has its own; ends with a line end; or is as long as its arrays' counts make it."`
	RecordLength         lang.Count  `hcl:"record_length" doc:"Of fixed records; by default that of the copybook's longest."`
	Prefix               lang.Choice `hcl:"prefix" choices:"HL00 LH00 00HL 00LH HL LH" doc:"The bytes before a record: the high and low ones of its length, and zeros. By default IBM's RDW, HL00."`
	LengthIncludesPrefix lang.Flag   `hcl:"length_includes_prefix" doc:"Whether a record's length counts its prefix; true by default, as in IBM's."`
	Compression          lang.Choice `hcl:"compression" choices:"gzip zstd none" doc:"By default a .gz file has gzip and a .zst file zstd."`
}

// framing checks the settings against the size of the longest record, which is 0 if it is in doubt.
func (f *Framed) framing(s *Stage, longest int) cobol.Framing {
	framing := cobol.Framing{Records: cmp.Or(cobol.Records(f.Records.Value), cobol.Fixed), Length: cmp.Or(f.RecordLength.Value, longest),
		Prefix: cmp.Or(f.Prefix.Value, cobol.IBMPrefix), Exclusive: f.LengthIncludesPrefix.Set && !f.LengthIncludesPrefix.Value}
	f.onlyFor(s, "record_length", f.RecordLength.Attr, framing.Records == cobol.Fixed)
	f.onlyFor(s, "prefix", f.Prefix.Attr, f.prefixed())
	f.onlyFor(s, "length_includes_prefix", f.LengthIncludesPrefix.Attr, f.prefixed())
	switch length := f.RecordLength; {
	case !length.OK():
	case length.Value < longest:
		s.diags().Error(diag.InvalidValue, length.At, "the copybook's record has %d bytes, which do not fit in %d", longest, length.Value).
			WithFix("Check the copybook and binary_sizes, or remove record_length.")
	case length.Value > copybook.MaxRecordBytes:
		s.diags().Error(diag.TooLarge, length.At, "a record is at most 1 MiB").WithFix("State the length that the file really has.")
	}
	return framing
}

func (f *Framed) prefixed() bool {
	return f.Records.Value == string(cobol.RDW) || f.Records.Value == string(cobol.Blocked)
}

// onlyFor reports a setting that these records have no use for.
func (f *Framed) onlyFor(s *Stage, name string, setting lang.Attr, applies bool) {
	if setting.OK() && !applies && !f.Records.Bad {
		s.diags().Error(diag.InvalidValue, setting.At, "%s does not apply to records = %q", name, cmp.Or(f.Records.Value, string(cobol.Fixed))).WithFix("Remove it, or state records.")
	}
}

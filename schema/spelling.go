package schema

// MaxColumns is the most that a schema, or a file's header, may have.
const MaxColumns = 32768

// Spelling is how a field stands in delimited or fixed-width text, where that is not the default.
type Spelling struct {
	Marks
	Null *string // what stands for null
	Bare bool    // it is quoted only where it must be, even if all others are

	// These are for fixed width.
	Width int // in characters
	Align Alignment
	Pad   *byte
}

// Marks is what a number has between its digits.
type Marks struct {
	Point, Thousands string // one character, or NoMark
}

// NoMark as a point means that a decimal's last digits are its places.
const NoMark = "none"

// Alignment is the side of a fixed-width field that its value stands at.
type Alignment string

// The alignments.
const (
	AlignLeft  Alignment = "left"
	AlignRight Alignment = "right"
)

// NullMarker returns what stands for null, which is empty by default.
func (s *Spelling) NullMarker() string {
	if s.Null == nil {
		return ""
	}
	return *s.Null
}

// RecordFormat is what a schema file says of a whole record, in the terms of a file stage's settings. What it leaves open is zero.
type RecordFormat struct {
	Fixed                              bool
	Delimiter, Quote, Ending, Encoding string
	FinalDelimiter, QuoteAll           bool
}

package schema

// Problem is why a value is refused. Problems are fixed values, so that
// reporting one allocates nothing.
type Problem struct {
	Reason string // the stable code in a reject's reject_reason
	Cause  string // completes a sentence whose subject is the value
}

func (p *Problem) Error() string { return p.Cause }

const conversionFailed = "conversion_failed"

// The problems that a value can have.
var (
	NotBool        = &Problem{conversionFailed, "is not true or false"}
	NotNumber      = &Problem{conversionFailed, "is not a number"}
	CommaInNumber  = &Problem{conversionFailed, "has a comma, which could mark decimals or thousands; numbers take a decimal point and no separators"}
	NotHex         = &Problem{conversionFailed, "is not pairs of hexadecimal digits"}
	NotDate        = &Problem{conversionFailed, "is not a date (YYYY-MM-DD)"}
	AmbiguousDate  = &Problem{conversionFailed, `does not say whether day or month is first; give the column a format, such as "%dd/%mm/%yyyy"`}
	NoSuchDate     = &Problem{conversionFailed, "is not a day in the calendar"}
	NotTime        = &Problem{conversionFailed, "is not a time of day (hh:mm:ss)"}
	NotTimestamp   = &Problem{conversionFailed, "is not a timestamp (YYYY-MM-DD hh:mm:ss)"}
	MissingZone    = &Problem{conversionFailed, "has no offset from UTC, such as Z or +01:00"}
	UnwantedZone   = &Problem{conversionFailed, "has an offset from UTC, which only a timestamptz keeps"}
	WrongFormat    = &Problem{conversionFailed, "does not follow the stated format"}
	WrongWeekday   = &Problem{conversionFailed, "names a weekday or week that is not its date's"}
	NotBase64      = &Problem{conversionFailed, "is not base64"}
	NotBits        = &Problem{conversionFailed, "is not a row of 0s and 1s"}
	Overflow       = &Problem{"overflow", "is out of range"}
	TooManyDigits  = &Problem{"overflow", "has more digits than fit"}
	LostDigits     = &Problem{"precision_loss", "has more decimal places than fit"}
	LostTime       = &Problem{"precision_loss", "has a time of day that does not fit"}
	TooLong        = &Problem{"too_long", "is too long"}
	NotUTF8        = &Problem{"invalid_encoding", "is not valid UTF-8; save the file as UTF-8"}
	NotEncoded     = &Problem{"invalid_encoding", "has a byte that is no character in that encoding"}
	NotEncodable   = &Problem{"invalid_encoding", "has a character that the encoding lacks"}
	MissingValue   = &Problem{"null_in_required", "is missing, and a value is required"}
	DivisionByZero = &Problem{"division_by_zero", "divides by zero"}
	Undefined      = &Problem{"invalid_argument", "has no result"}
	BadPattern     = &Problem{"invalid_argument", "has a pattern that is not a regular expression"}
	NoSuchGroup    = &Problem{"invalid_argument", "names a group that the pattern does not have"}
)

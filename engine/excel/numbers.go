package excel

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/partita-etl/partita/schema"
)

// typedDigits is how many Excel keeps of what is typed, and shows of what it calculates.
const typedDigits = 15

// appendTyped appends a stored number as Excel has it in the formula bar: 0.30000000000000004 is 0.3. From 10^13 on,
// that would round cents, or the last digits of an identifier that another program wrote, so there it keeps them all.
func appendTyped(dst, stored []byte) []byte {
	digits := bytes.TrimPrefix(stored, []byte("-"))
	whole, fraction, hasPoint := bytes.Cut(digits, []byte("."))
	isDigits := func(text []byte) bool {
		return len(text) > 0 && !bytes.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	}
	if isDigits(whole) && (!hasPoint || isDigits(fraction) && len(digits) <= typedDigits+1 && digits[len(digits)-1] != '0') {
		return append(dst, stored...)
	}
	f, err := strconv.ParseFloat(string(stored), 64)
	if err != nil {
		return append(dst, stored...)
	}
	if math.Abs(f) < 1e13 {
		var buffer [32]byte
		f, _ = strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], f, 'e', typedDigits-1, 64)), 64)
	}
	if size := math.Abs(f); size >= 1e38 || size != 0 && size < 1e-38 {
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, schema.PlainZero(f), 'f', -1, 64)
}

var noSuchDay = &schema.Problem{Reason: schema.NoSuchDate.Reason, Cause: "is shown as a date or a time, but is none in the calendar"}

// appendMoment appends the date or time that a number of days stands for, to the millisecond, which is Excel's limit.
// What the style hides is kept, so that a column that has no room for it rejects the row.
func (w *workbook) appendMoment(dst, stored []byte, s style) ([]byte, *schema.Problem) {
	const millisPerDay, lastSerial = schema.MicrosPerDay / 1000, 3e6
	serial, err := strconv.ParseFloat(string(stored), 64)
	if err != nil || serial < 0 || serial > lastSerial {
		return append(dst, stored...), noSuchDay
	}
	whole, part := math.Modf(serial)
	millis := int64(whole)*millisPerDay + int64(math.Round(part*millisPerDay))
	days, clock := millis/millisPerDay, millis%millisPerDay*1000
	switch {
	case days == 0 && (s&showsDate == 0 || !w.from1904 && s&showsTime != 0):
		return schema.AppendText(dst, schema.Of(schema.Time), schema.IntValue(clock)), nil
	case s&showsElapsed != 0:
		var buffer [16]byte
		time := schema.AppendText(buffer[:0], schema.Of(schema.Time), schema.IntValue(clock))
		return fmt.Appendf(dst, "%d%s", millis/3_600_000, time[len("hh"):]), nil
	case w.from1904:
		days += schema.DateOf(1904, 1, 1)
	case days > 60: // Excel counts a 29 February 1900
		days += schema.DateOf(1899, 12, 30)
	case days > 0 && days < 60:
		days += schema.DateOf(1899, 12, 31)
	default:
		return append(dst, stored...), noSuchDay
	}
	switch {
	case days > schema.MaxDate:
		return append(dst, stored...), noSuchDay
	case clock == 0 && s&showsTime == 0:
		return schema.AppendText(dst, schema.Of(schema.Date), schema.IntValue(days)), nil
	}
	return schema.AppendText(dst, schema.Of(schema.Timestamp), schema.IntValue(days*schema.MicrosPerDay+clock)), nil
}

package schema

// Units of time and timestamp values.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerDay    = 86_400 * MicrosPerSecond
)

// The first and last date, 0001-01-01 and 9999-12-31, as days since 1970.
const (
	MinDate = -719_162
	MaxDate = 2_932_896
)

// daysTo1970 counts from 1 March of year 0. Years that start in March end with their leap day.
const daysTo1970 = 719_468

// IsDate reports whether the calendar has such a day.
func IsDate(year, month, day uint32) bool {
	if year-1 >= 9999 || month-1 >= 12 || day == 0 {
		return false
	}
	if day <= uint32("\x00\x1f\x1c\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"[month]) {
		return true
	}
	return month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0)
}

// DateOf returns the date of a day for which IsDate holds.
func DateOf(year, month, day uint32) int64 {
	early := (month - 3) >> 31 // January or February
	year -= early
	month += 12 * early
	century := year / 100
	return int64(1461*year/4-century+century/4+(979*month-2919)/32+day-1) - daysTo1970
}

// CivilOf is the inverse of DateOf.
func CivilOf(date int64) (year, month, day uint32) {
	quarters := 4*uint32(date+daysTo1970) + 3
	inCentury := quarters%146097 | 3
	inYear := inCentury % 1461 / 4
	packed := 2141*inYear + 197913
	early := (305 - inYear) >> 31
	return quarters/146097*100 + inCentury/1461 + early, packed>>16 - 12*early, packed&0xFFFF/2141 + 1
}

// Weekday returns a date's day of the week, from 0 for Sunday.
func Weekday(date int64) uint32 { return uint32(date+daysTo1970+3) % 7 }

// YearDay returns a date's day of the year, from 1.
func YearDay(date int64) uint32 {
	year, _, _ := CivilOf(date)
	return uint32(date-DateOf(year, 1, 1)) + 1
}

// ISOWeek returns a date's week, and the year that the week belongs to: that of its Thursday.
func ISOWeek(date int64) (year, week uint32) {
	thursday := date - int64(Weekday(date-1)) + 3
	year, _, _ = CivilOf(thursday)
	return year, (YearDay(thursday)-1)/7 + 1
}

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month uint32) uint32 {
	return uint32(DateOf(year, month+1, 1) - DateOf(year, month, 1))
}

// SplitTimestamp returns a timestamp's date and time of day.
func SplitTimestamp(micros int64) (date, clock int64) {
	date, clock = micros/MicrosPerDay, micros%MicrosPerDay
	if clock < 0 {
		return date - 1, clock + MicrosPerDay
	}
	return date, clock
}

// Span returns the first and last word of a temporal type.
func (t Type) Span() (first, last int64) {
	switch t.Kind {
	case Date:
		return MinDate, MaxDate
	case Time:
		return 0, MicrosPerDay - 1
	}
	return MinDate * MicrosPerDay, (MaxDate+1)*MicrosPerDay - 1
}

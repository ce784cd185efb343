package schema

import (
	"testing"
	"time"
)

func TestEveryDateAgainstPackageTime(t *testing.T) {
	for date := int64(MinDate); date <= MaxDate; date++ {
		want := time.Unix(date*86400, 0).UTC()
		year, month, day := CivilOf(date)
		isoYear, week := ISOWeek(date)
		wantYear, wantWeek := want.ISOWeek()
		got := [...]int{int(year), int(month), int(day), int(Weekday(date)), int(YearDay(date)), int(isoYear), int(week)}
		if got != [...]int{want.Year(), int(want.Month()), want.Day(), int(want.Weekday()), want.YearDay(), wantYear, wantWeek} || DateOf(year, month, day) != date {
			t.Fatalf("%s: got %v", want, got)
		}
		endsMonth := want.Add(24*time.Hour).Day() == 1
		if !IsDate(year, month, day) || IsDate(year, month, day+1) == endsMonth || (DaysInMonth(year, month) == day) != endsMonth {
			t.Fatalf("%s: the month's length is wrong", want)
		}
	}
}

func TestCalendarEnds(t *testing.T) {
	if DateOf(1, 1, 1) != MinDate || DateOf(9999, 12, 31) != MaxDate {
		t.Error("the first or last date is wrong")
	}
	for _, c := range [][3]uint32{{0, 1, 1}, {10000, 1, 1}, {2026, 0, 1}, {2026, 13, 1}, {2026, 1, 0}} {
		if IsDate(c[0], c[1], c[2]) {
			t.Errorf("%v is taken for a date", c)
		}
	}
}

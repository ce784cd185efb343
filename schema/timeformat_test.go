package schema

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func mustFormat(t *testing.T, source string, kind Kind) *TimeFormat {
	t.Helper()
	f, err := NewTimeFormat(source, kind)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return f
}

func TestFormatsAgainstPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for source, layout := range map[string]string{
		"%yyyy%mm%dd%hh%nn%ss%SSSSSS":                        "20060102150405.000000",
		"%eeee, %d %mmmm %yyyy %H:%n:%s.6 %aa":               "Monday, 2 January 2006 3:4:5.000000 PM",
		"%eee %mmm %(d,s) %yyyy %HH.%nn.%ss.6%(aa,w)":        "Mon Jan _2 2006 03.04.05.000000pm",
		" [%yyyy.%(ddd,s) %hh:%nn:%ss.%SSSSSS] ":             " [2006.__2 15:04:05.000000] ",
		"%(m,v)/%(dd,v)/%yyyy, at %hh%nn%ss.6, in Łódź, 9%%": "1/2/2006, at 150405.000000, in Łódź, 9%",
	} {
		f := mustFormat(t, source, Timestamp)
		for range 5000 {
			micros := MinDate*MicrosPerDay + r.Int64N((MaxDate-MinDate+1)*MicrosPerDay)
			want := time.UnixMicro(micros).UTC().Format(layout)
			if f.Digits() > 0 {
				want = strings.Replace(want, ".", "", 1)
			}
			if got := string(f.Append(nil, micros)); got != want {
				t.Fatalf("%s: wrote %q, want %q", source, got, want)
			}
			if got, problem := f.Parse([]byte(want)); problem != nil || got != micros {
				t.Fatalf("%s: read %q as %d and %v, want %d", source, want, got, problem, micros)
			}
		}
	}
}

func TestTagsWrite(t *testing.T) {
	for source, want := range map[string]string{
		"%e %E %W %WW %yy":                    "1 7 1 01 08",
		"%(mmm,u) %(eeee,w) %(mmmm,u,t)":      "JAN sunday January",
		"[%(mmmm,-9)][%(eee,+5)][%(ddd,v)]":   "[January  ][  Sun][6]",
		"%ss.0|%ss.1|%(s.2,s)|%SSS|%H%(aa,t)": "07|07.9| 7.98|987|12Am",
	} {
		f, err := NewOutputFormat(source, Timestamp)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if got := string(f.Append(nil, time.Date(2008, 1, 6, 0, 5, 7, 987654000, time.UTC).UnixMicro())); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestTagsRead(t *testing.T) {
	for _, c := range []struct {
		source, text, want string
		problem            *Problem
	}{
		{source: "%dd%mm%1950yy", text: "010150", want: "1950-01-01"},
		{source: "%dd%mm%1950yy", text: "311249", want: "2049-12-31"},
		{source: "%d-%mmm-%yyyy", text: " 09-FEB-2024 ", want: "2024-02-09"},
		{source: "%(mmm,-5)%dd %yyyy", text: "May  09 2024", want: "2024-05-09"},
		{source: "%(mmm,+5) %dd %yyyy", text: "  May 09 2024", want: "2024-05-09"},
		{source: "%yyyy%(m,s)%(d,s)", text: "2024 2 9", want: "2024-02-09"},
		{source: "%yyyy%ddd", text: "2024366", want: "2024-12-31"},
		{source: "%yyyy%ddd", text: "2023366", problem: NoSuchDate},
		{source: "%yyyy%ddd", text: "2023000", problem: NoSuchDate},
		{source: "%dd/%mm/%yyyy", text: "30/02/2024", problem: NoSuchDate},
		{source: "%dd/%mm/%yyyy", text: "1/2/2024", problem: WrongFormat},
		{source: "%dd/%mm/%yyyy", text: "01/02/20245", problem: WrongFormat},
		{source: "%dd %mmm %yyyy", text: "01  2024", problem: WrongFormat},
		{source: "%yyyy-%mm-%dd %E %WW", text: "2008-08-18 1 34", want: "2008-08-18"},
		{source: "%yyyy-%mm-%dd %E %WW", text: "2008-08-18 1 33", problem: WrongWeekday},
		{source: "%yyyy-%mm-%dd %e", text: "2008-08-18 0", problem: WrongWeekday},
	} {
		date, problem := mustFormat(t, c.source, Date).Parse([]byte(c.text))
		if got := Format(Of(Date), IntValue(date)); problem != c.problem || problem == nil && got != c.want {
			t.Errorf("%q as %s: got %s and %v", c.text, c.source, got, problem)
		}
	}
}

func TestSenselessFormats(t *testing.T) {
	for _, c := range []struct {
		source   string
		kind     Kind
		because  string
		mayWrite bool
	}{
		{"", Date, "no tags", false},
		{"yyyy-MM-dd", Date, "no tags", false},
		{"%Y-%m-%d", Date, "not a format tag", false},
		{"%yyyy-%mm-%dd%", Date, "not a format tag", false},
		{"%(dd", Date, "not a format tag", false},
		{"%0000yy%mm%dd", Date, "not a format tag", false},
		{"%2000yyyy%mm%dd", Date, "not a format tag", false},
		{"%(dd,u)", Date, "option", false},
		{"%(mmm,s)", Date, "option", false},
		{"%hh:%nn:%ss.7", Time, "from 0 to 6", false},
		{"%hh:%nn %aa", Time, "%HH", false},
		{"%HH:%nn", Time, "%aa", false},
		{"%hh:%mm", Time, "minutes are %nn", false},
		{"%hh:%mm", Timestamp, "minutes are %nn", false},
		{"%yyyy-%nn-%dd", Timestamp, "months are %mm", false},
		{"%yyyy-%mm-%dd %hh", Date, "no time tags", false},
		{"%yyyy", Int32, "applies to a date", false},
		{strings.Repeat("%dd", 100), Date, "longer than", false},
		{"%yy-%mm-%dd", Date, "%2000yy", true},
		{"%yyyy-%mm", Date, "needs a year", true},
		{"%yyyy-%mm-%dd %mmm", Date, "twice", true},
		{"%d%m%yyyy", Date, "varying width", true},
		{"%yyyy-%mm-%dd", Timestamp, "needs hours", true},
		{"%hh:%nn.%SSS", Time, "no seconds", true},
	} {
		if _, err := NewTimeFormat(c.source, c.kind); err == nil || !strings.Contains(err.Error(), c.because) {
			t.Errorf("%s for a %s: got %v, want %q", c.source, c.kind, err, c.because)
		}
		if _, err := NewOutputFormat(c.source, c.kind); (err == nil) != c.mayWrite {
			t.Errorf("%s to write a %s: got %v", c.source, c.kind, err)
		}
	}
}

package excel

import (
	"strconv"
	"strings"
)

// style is what a cell's number format shows its number as.
type style uint8

const (
	showsDate style = 1 << iota
	showsTime
	showsElapsed // hours that go past 24
)

func (w *workbook) readStyles(m *markup) error {
	own := map[string]style{}
	var formats []string
	for m.child(1) {
		switch string(m.name) {
		case "numFmts":
			m.each("numFmt", func() {
				if own[m.attribute("numFmtId")] = styleOf(m.attribute("formatCode")); len(own) > maxEntries {
					m.fail(errTooMany)
				}
			})
		case "cellXfs":
			m.each("xf", func() {
				if formats = append(formats, m.attribute("numFmtId")); len(formats) > maxEntries {
					m.fail(errTooMany)
				}
			})
		}
	}
	for _, id := range formats {
		s, stated := own[id]
		if number, err := strconv.Atoi(id); !stated && err == nil {
			s = builtInStyle(number)
		}
		w.styles = append(w.styles, s)
	}
	return nil
}

// builtInStyle knows the formats that a file need not spell out. Those from 27 to 36 and from 50 on are East Asian and Thai.
func builtInStyle(id int) style {
	within := func(low, high int) bool { return id >= low && id <= high }
	switch {
	case id == 22 || id == 77:
		return showsDate | showsTime
	case id == 46 || id == 79:
		return showsTime | showsElapsed
	case within(18, 21) || within(32, 33) || within(45, 47) || within(75, 76) || within(78, 80):
		return showsTime
	case within(14, 17) || within(27, 36) || within(50, 58) || within(71, 74) || id == 81:
		return showsDate
	}
	return 0
}

// styleOf reads the first section of a format code, without its literal text, colours and conditions.
func styleOf(code string) (s style) {
	months := false // or minutes
	for code = strings.ToLower(code); code != "" && code[0] != ';'; {
		c := code[0]
		switch code = code[1:]; c {
		case '"':
			_, code, _ = strings.Cut(code, `"`)
		case '\\', '_', '*':
			code = code[min(len(code), 1):]
		case '[':
			var inside string
			if inside, code, _ = strings.Cut(code, "]"); inside != "" && strings.Trim(inside, "hms") == "" {
				s |= showsTime | showsElapsed
			}
		case '.':
			if s&showsTime != 0 {
				code = strings.TrimLeft(code, "0")
			}
		case '0', '#', '?': // any letters are a unit, as in 0.0 m
			return 0
		case 'y', 'd':
			s |= showsDate
		case 'h', 's':
			s |= showsTime
		case 'm':
			months = true
		}
	}
	if s == 0 && months {
		return showsDate
	}
	return s
}

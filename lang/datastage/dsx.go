package datastage

import (
	"fmt"
	"strings"
)

// longValue stands before and after a value of several lines.
const longValue = "=+=+=+="

// dsxReader reads the lines of a DSX file.
type dsxReader struct {
	rest string
	line int
}

func (d *dsxReader) next() string {
	line, rest, _ := strings.Cut(d.rest, "\n")
	d.rest, d.line = rest, d.line+1
	return strings.TrimRight(line, "\r")
}

// readDSX reads the blocks of a DSX file one at a time, so that compiled jobs take no memory.
func readDSX(text string, into *Export) error {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	d := &dsxReader{rest: text}
	for d.rest != "" {
		line := strings.Trim(d.next(), " \t\x1a\ufeff")
		kind, begins := strings.CutPrefix(line, "BEGIN ")
		if line == "" {
			continue
		} else if !begins {
			return fmt.Errorf("line %d: BEGIN is expected", d.line)
		}
		block, err := d.block(kind, blockReaders[kind] != nil, 1)
		if err != nil {
			return err
		}
		into.addBlock(kind, block)
	}
	return nil
}

// block reads up to the END of a block. Unless it is wanted, it is only passed over.
func (d *dsxReader) block(kind string, wanted bool, depth int) (*record, error) {
	r, began, lastKey := &record{}, d.line, ""
	for d.rest != "" && depth < deepest {
		key, value, _ := strings.Cut(strings.TrimSpace(d.next()), " ")
		switch {
		case key == "END" && value == kind:
			return r, nil
		case key == "END":
			return nil, fmt.Errorf("line %d: the %s of line %d is not ended here", d.line, kind, began)
		case key == "BEGIN":
			member, err := d.block(value, wanted, depth+1)
			if err != nil {
				return nil, err
			} else if value == "DSSUBRECORD" {
				member.collection = lastKey
			}
			r.members = append(r.members, member)
			continue
		case value == longValue:
			value = d.long()
		case !wanted || key == "":
			continue
		case len(value) < 2 || value[0] != '"' || value[len(value)-1] != '"':
			if d.rest != "" {
				return nil, fmt.Errorf("line %d: a name and a value in quotes are expected", d.line)
			}
		default:
			value = unescape(value[1:len(value)-1], key == "ParamValues")
		}
		if lastKey = key; wanted && value != "" && (value != "0" || key == "Value" || !zeroIsUsual[key]) {
			r.fields = append(r.fields, Property{Name: key, Value: value})
		}
	}
	return nil, fmt.Errorf("the %s of line %d has no END; the file may have been cut short", kind, began)
}

// zeroIsUsual is most of each column's fields. Leaving them out halves the memory that a job takes.
var zeroIsUsual = map[string]bool{
	"Group": true, "SortKey": true, "SortType": true, "AllowCRLF": true, "LevelNo": true, "Occurs": true, "PadNulls": true, "SignOption": true, "SortingOrder": true,
	"ArrayHandling": true, "SyncIndicator": true, "TaggedSubrec": true, "OccursVarying": true, "PKeyIsCaseless": true, "SCDPurpose": true, "DisplaySize": true,
}

func (d *dsxReader) long() string {
	start := d.rest
	for d.rest != "" {
		if length := len(start) - len(d.rest); strings.TrimSpace(d.next()) == longValue {
			return strings.TrimSuffix(strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n").Replace(start[:length]), "\n")
		}
	}
	return ""
}

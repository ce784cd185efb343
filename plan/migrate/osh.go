package migrate

import (
	"strings"

	"github.com/partita-etl/partita/schema/lazy"
)

// option is a word of OSH, such as -key, and the words after it.
type option struct {
	name string
	args []string
}

var oshWord = lazy.Regexp(`'[^']*'|"[^"]*"|\S+`)

// osh reads a command: its operator, and its options.
func osh(command string) (operator string, options []option) {
	for _, word := range oshWord().FindAllString(command, -1) {
		switch last := len(options) - 1; {
		case word[0] == '-':
			options = append(options, option{name: word[1:]})
		case last >= 0:
			options[last].args = append(options[last].args, strings.Trim(word, `'"`))
		case operator == "":
			operator = word
		}
	}
	return operator, options
}

func (o option) arg() string { return append(o.args, "")[0] }

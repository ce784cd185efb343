package assist

import (
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/lang/diag"
)

// choice is something that may stand at the cursor.
type choice struct {
	diag.Option
	from   *answer
	quoted bool // it needs quotes that are not there yet
}

// choices returns those for the cursor's place, and the text there that one would stand for.
func (q *inquiry) choices() ([]choice, Span) {
	switch q.part {
	case onName:
		return q.choicesFor(q.nameQuestion()), extend(q.text, Span{q.offset, q.offset}, inName)
	case onLabel:
		return q.labelChoices()
	case onValue:
		return q.valueChoices()
	}
	return nil, Span{}
}

func (q *inquiry) choicesFor(question edit) (choices []choice) {
	a, seen := q.ask(question), map[[2]string]bool{}
	for _, o := range a.options {
		// A name can be a column's and a function's, or an attribute's and a block's.
		if id := [2]string{o.Name, strconv.Itoa(int(o.Kind))}; !seen[id] {
			seen[id], choices = true, append(choices, choice{Option: o, from: a})
		}
	}
	return choices
}

func (q *inquiry) labelChoices() (choices []choice, at Span) {
	if q.label > 0 {
		return nil, Span{}
	}
	if choices = q.choicesFor(q.labelQuestion(1)); choices == nil {
		choices = q.choicesFor(q.labelQuestion(0))
	}
	if at = (Span{q.offset, q.offset}); q.on.labels != nil {
		at = q.unquoted(q.on.labels[0])
	}
	for i := range choices {
		choices[i].quoted = q.text[at.From-1] != '"'
	}
	return choices, at
}

func (q *inquiry) valueChoices() ([]choice, Span) {
	choices, at := q.choicesFor(q.valueQuestion(diag.Cursor)), q.word()
	if q.inText() {
		if isRowExpression := slices.ContainsFunc(choices, func(c choice) bool { return c.Kind == diag.Function }); !isRowExpression {
			return choices, q.wholeText()
		} else if _, inLiteral := q.rowPrefix(); inLiteral {
			return nil, Span{}
		}
	}
	typed := string(q.text[at.From:q.offset])
	if qualifier := typed[:strings.LastIndex(typed, ".")+1]; qualifier != "" {
		if choices = slices.DeleteFunc(choices, func(c choice) bool { return !strings.HasPrefix(c.Name, qualifier) }); len(choices) == 0 {
			choices = q.members(qualifier)
		}
		return choices, at
	}
	if len(q.blocks) > 1 && q.blocks[1].name.in(q.text) == "sequence" {
		choices = append(choices, q.members("step.")...)
	}
	if !q.inText() {
		choices = append(choices, q.strings(choices)...)
	}
	return choices, at
}

// members returns what can follow a step's name, or another start that is not listed with all its endings.
func (q *inquiry) members(qualifier string) []choice {
	if root, _, _ := strings.Cut(qualifier, "."); root != "step" && root != "failure" {
		return nil
	}
	// A place that takes no step refuses one with the list of what it does take.
	choices := slices.DeleteFunc(q.choicesFor(q.valueQuestion(qualifier+diag.Cursor)), func(c choice) bool {
		return c.Kind == diag.Function || strings.Contains(c.Name, ".") && !strings.HasSuffix(c.Name, "]") || qualifier == "step." && c.Kind != diag.Reference
	})
	for i := range choices {
		choices[i].Name = qualifier + choices[i].Name
	}
	return choices
}

// strings returns the columns and words that could stand in quotes, other than those that need none.
func (q *inquiry) strings(bare []choice) (choices []choice) {
	for _, c := range q.choicesFor(q.valueQuestion(strconv.Quote(diag.Cursor))) {
		if (c.Kind == diag.Column || c.Kind == diag.Word) && !slices.ContainsFunc(bare, func(b choice) bool { return b.Name == c.Name && b.Kind == c.Kind }) {
			c.quoted = true
			choices = append(choices, c)
		}
	}
	return choices
}

// chosen returns what is written at the cursor, if it is something that may stand there.
func (q *inquiry) chosen() (*choice, Span) {
	choices, at := q.choices()
	isCall := strings.HasPrefix(string(q.text[at.To:min(at.To+1, len(q.text))]), "(")
	var found *choice
	for i, c := range choices {
		if c.Name == at.in(q.text) && !c.quoted && (found == nil || isCall == (c.Kind == diag.Function)) {
			found = &choices[i]
		}
	}
	return found, at
}

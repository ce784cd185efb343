package migrate

import (
	"regexp"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
)

// filtering translates a filter's clauses, in which null is less than every value, or else greater.
type filtering struct {
	*flow
	rows      stream
	nullsLast bool
}

func (f filtering) clause(text string) value {
	e, failure := parse(text)
	if e == nil {
		return failure
	}
	return f.of(e, false)
}

// of translates a node. Under a not, an unknown must be false already.
func (f filtering) of(e *datastage.Expression, negated bool) value {
	switch {
	case e.Form == datastage.Name && f.rows.index(e.Text) >= 0:
		return f.rows.get(e.Text)
	case e.Form == datastage.Text:
		text := textOf("")
		for i, p := range f.template(e.Text) {
			next := textOf(p.text)
			if !p.isText() {
				next = f.text(p.value)
			}
			if i > 0 {
				next = call("+", text, next)
			}
			text = next
		}
		return text
	case e.Calls("IsNull"):
		return call("is_null", f.of(e.Args[0], negated))
	case e.Form != datastage.Operator || e.Text == "-":
		return evaluation{site: f.site}.of(e)
	case e.Text == "not":
		return call("not", f.condition(f.of(e.Args[0], true)))
	}
	a, b := f.of(e.Args[0], negated), f.of(e.Args[1], negated)
	if e.Text == "like" {
		return f.like(a, b, negated)
	} else if comparisons[e.Text] == "" {
		return f.operate(e.Text, a, b)
	}
	result := f.operate(e.Text, a, b)
	// ifNull returns the result where only the one side is null.
	ifNull := func(left bool) bool {
		less := left != f.nullsLast
		return e.Text == "<>" || strings.HasPrefix(e.Text, "<") && less || strings.HasPrefix(e.Text, ">") && !less
	}
	switch x, y := a.kind().Nullable, b.kind().Nullable; {
	case x && y:
		neither := truth(strings.HasSuffix(e.Text, "="))
		return orElse(result, choose(call("is_null", a), choose(call("is_null", b), neither, truth(ifNull(true))), truth(ifNull(false))))
	case (x || y) && (negated || ifNull(x)):
		return orElse(result, truth(ifNull(x)))
	}
	return result
}

// like matches a whole string with a regular expression.
func (f filtering) like(v, pattern value, negated bool) (result value) {
	switch text := f.text(pattern); {
	case !text.fixed():
		result = call("matches", f.text(v), call("+", call("+", textOf("^(?:"), text), textOf(")$")))
	case strings.Contains(text.e.Value.Text, "%"):
		f.assume("In a filter's LIKE, %% stands for any text")
		result = call("matches", f.text(v), textOf("^"+strings.ReplaceAll(regexp.QuoteMeta(text.e.Value.Text), "%", ".*")+"$"))
	case regexp.QuoteMeta(text.e.Value.Text) == text.e.Value.Text:
		result = call("==", f.text(v), text)
	default:
		f.assume("A filter's LIKE must match the whole string")
		result = call("matches", f.text(v), textOf("^(?:"+text.e.Value.Text+")$"))
	}
	if negated {
		return orElse(result, truth(false))
	}
	return result
}

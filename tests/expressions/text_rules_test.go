package expressions

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/keys"
	oracle "github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/sql/duckdb"
	"github.com/partita-etl/partita/schema"
)

func stringsOf(most int, pieces ...string) sampler {
	return from(schema.String, madeOf(most, pieces...))
}

// alsoConstant returns each sampler twice, the second time as a literal.
func alsoConstant(samplers ...sampler) (all []sampler) {
	for _, s := range samplers {
		all = append(all, s, sampler{s.Type, s.draw, true})
	}
	return all
}

var (
	awkwardTexts = stringsOf(9, "a", "B", "ß", "ẞ", "İ", "ı", "ǅ", "ǆ", "ა", "ᾳ", "ς", "ɐ", "e\u0301", "👩\u200d👧", "\r\n", "\x00", "\x1f", "\x7f", " ", "\t", "\v", "\u0085", "\u00a0",
		"\u2028", "\ufffd", "\uffff", "'", `"`, `\`, "$", "%", "@1", "_v1", "^", "-", "]", "&", "<", "€", "¤", "7", "٣", "²")
	repetitiveTexts = stringsOf(12, "a", "a", ",", ",", "é", "\x00")
	shortTexts      = stringsOf(2, "a", ",", "é", "\x00")
	everyByte       = sampler{Type: schema.Of(schema.Binary), draw: func(r *rand.Rand) string {
		return digitsOf(r, "0123456789abcdef", 2*pick(r, 0, 1, 1, 2, 3, 64, 65))
	}}
	smallCounts = from(schema.Int64, between(-2, 7))
	// Counts from a million to the limit of a string are left to TestRulesKnowTheLimitOfText, since they are slow.
	hugeCounts   = from(schema.Int64, oneOf("", "", "-9223372036854775808", "-1", "0", "2", "4294967297", "9223372036854775807"))
	sizeSamplers = alsoConstant(smallCounts, smallCounts, hugeCounts, exactsOf(schema.Of(schema.Int8)))

	regexes = stringsOf(4, "a", ",", "é", ".", "*", "+?", "|", "^", "$", "(a)", "(,)?", "(?<n>a*)", "(?P<m>é)", "(", `\b`, `\x00`, `[^a]`, `[(?<n>]`, `\Q.`, "(?i)A", "(?m)", `\pL`, "{2}")
)

func textSamplersOf(f *expr.Function, p expr.Param) []sampler {
	switch {
	case p.Constant:
		return samplersOf(f, p)
	case p.Name == "pattern":
		return alsoConstant(regexes)
	case f.Name == "regex_replace" && p.Name == "new":
		return alsoConstant(stringsOf(3, "$", "$0", "$1", "$2", `\`, "1", "é"))
	case p.Name == "code":
		return []sampler{from(schema.Int64, between(0xd7f0, 0xe010)), from(schema.Int64, between(0x10fff0, 0x110010)), smallCounts, hugeCounts}
	case p.Takes.Includes(schema.Of(schema.Int64)):
		return sizeSamplers
	}
	all := []sampler{awkwardTexts, repetitiveTexts, everyByte}
	if p.Name != "s" && p.Name != "b" {
		all = alsoConstant(awkwardTexts, shortTexts, shortTexts, everyByte)
	}
	return slices.DeleteFunc(all, func(s sampler) bool { return !p.Takes.Includes(s.Type) })
}

func TestEngineTreatsAwkwardTextAsRulesDo(t *testing.T) { checkAwkwardText(t, connect(t)) }

func checkAwkwardText(t *testing.T, on system) {
	for _, f := range expr.Functions() {
		if !slices.Contains([]string{"String", "Regular expression", "Raw", "Hash"}, f.Family) || !oracle.HasRule(on, f.Name) {
			continue
		}
		t.Run(f.Name, func(t *testing.T) {
			trial := newTrial(t, on)
			for range *ruleCalls * len(f.Params) / 2 {
				var samplers []sampler
				for _, p := range f.Params {
					if p.Optional && trial.r.IntN(4) == 0 {
						break
					}
					samplers = append(samplers, pick(trial.r, textSamplersOf(f, p)...))
				}
				trial.call(f, samplers...)
			}
		})
	}
}

// mustCall is call, for arguments that the function is known to take.
func (t trial) mustCall(name string, samplers ...sampler) {
	if !t.call(expr.Lookup(name), samplers...) {
		t.Errorf("%s refused its arguments", name)
	}
}

func TestEngineReadsSpecialTextAsRulesDo(t *testing.T) {
	trial := newTrial(t, connect(t))
	numbered := stringsOf(4, "0", "0", "1", "9", "10", "99999999999999999999", "a", "/", ":", "é")
	trial.mustCall("compare_natural", numbered, numbered)
	cased := stringsOf(2, "i", "I", "İ", "k", "\u212a", "ß", "ẞ", "_")
	trial.mustCall("compare_no_case", cased, cased)
	trial.mustCall("soundex", stringsOf(8, strings.Split("aAyhHwWbpcksdtlmnr é", "")...))
	trial.mustCall("is_num", numberSpellings[0])
	trial.mustCall("from_base64", stringsOf(4, "QW", "5u", "QR", "+/", "=", "==", "I", "\n", "\r", " ", "-"))
	trial.mustCall("from_base64", damaged(sampler{draw: func(r *rand.Rand) string { return base64.StdEncoding.EncodeToString([]byte(everyByte.value(r).Text)) }}))
	trial.mustCall("from_bytes", sampler{Type: schema.Of(schema.Binary), draw: joined("|00|c3|e0|ed|ef|f0|f4|c0", "|80|9f|a0|bf|90", "|80|bf", "|80").draw})
	trial.mustCall("regex_extract", repetitiveTexts, literals(schema.String, strings.Repeat("(.)?", 12))[0], literals(schema.Int64, "11")[0])
	trial.mustCall("matches", awkwardTexts, literals(schema.String, `^\p{Letter}+$`)[0])
}

func TestTitleCaseChangesOnlyWords(t *testing.T) {
	expect(t, "title_case(x)", "string", []string{"HENRYⅧ ⅷ ǆep"}, []string{"HenryⅧ ⅷ ǅep"})
}

// inTurn gives each of some texts, over and over.
func inTurn(kind schema.Kind, texts []string) sampler {
	next := 0
	return sampler{Type: schema.Of(kind), draw: func(*rand.Rand) string {
		next++
		return texts[next%len(texts)]
	}}
}

func TestEveryCharacterAgreesWithRules(t *testing.T) {
	trial := newTrial(t, connect(t))
	runs := make([]string, ruleRows)
	for c := range rune(0x20000) {
		if unicode.In(c, unicode.Upper, unicode.Lower, unicode.Title, unicode.Z, unicode.Cc, unicode.Cf, unicode.M, unicode.N, unicode.So) {
			runs[c%ruleRows] += "." + string(c) + "Aa" + string(c)
		}
	}
	for _, name := range []string{"upper", "lower", "title_case", "strip_white_space", "strip_unprintable"} {
		trial.mustCall(name, inTurn(schema.String, runs))
	}
	var bytes, characters []string
	for b := range 256 {
		bytes, characters = append(bytes, fmt.Sprintf("%02x", b)), append(characters, string(rune(b)))
	}
	characters = append(characters, strings.Split("€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ\ufffd", "")...)
	for _, encoding := range samplersByParam["encoding"] {
		eachByte, eachCharacter := inTurn(schema.Binary, bytes), inTurn(schema.String, characters)
		for range 3 {
			trial.mustCall("from_bytes", eachByte, encoding)
			trial.mustCall("to_bytes", eachCharacter, encoding)
		}
	}
}

func TestCollatedKeysOrderText(t *testing.T) {
	conn := connect(t).conn
	for by, want := range map[keys.Collation][]string{
		keys.Bytes:    {"", "1", "B", "a", "é"},
		keys.Caseless: {"", "_", "a", "B", "İ", "j", "É", "ł", "Ź"},
		keys.EBCDIC:   {"", "\x00", " ", "é", "a", "a\x00", "z", "A", "Z", "0", "\u009f", "\u009f0", "Ā", "日", "😀"},
	} {
		for i := range want[1:] {
			key := func(text string) string {
				return duckdb.Dialect{}.Collated(oracle.NewScript(duckdb.Dialect{}, oracle.Run{}).Text(text).SQL, by)
			}
			var less bool
			if err := conn.QueryRowContext(t.Context(), "SELECT "+key(want[i])+" < "+key(want[i+1])).Scan(&less); err != nil || !less {
				t.Errorf("collation %d does not put %q before %q: %v", by, want[i], want[i+1], err)
			}
		}
	}
}

// Each call makes a result of exactly the limit when x is 0, and a longer one when it is 1.
func TestRulesKnowTheLimitOfText(t *testing.T) {
	trial := newTrial(t, connect(t))
	call := func(name string, args ...*expr.Expr) *expr.Expr {
		e, err := expr.Lookup(name).Call("", args...)
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	text := func(s string) *expr.Expr { return expr.LiteralOf(schema.Of(schema.String), schema.Value{Text: s}) }
	x := expr.ColumnOf(1, schema.Of(schema.Int64))
	count := func(n int64) *expr.Expr {
		return call("+", x, expr.LiteralOf(schema.Of(schema.Int64), schema.IntValue(n)))
	}
	times := func(s string, n int64) *expr.Expr { return call("repeat", text(s), count(n)) }
	const most = schema.MaxTextBytes
	kilobyte := strings.Repeat("k", 4097) // of which 4095 make the limit
	for _, e := range []*expr.Expr{
		times("日", most/3), call("pad_left", text("日"), count(most/3), text("本日")), call("quote", times("a", most-2)),
		call("concat_ws", text("--"), times("a", most-3), text("b")), call("set_field", text("a"), text(kilobyte), count(4095), text(kilobyte[1:])),
		call("replace", times("a", 4095), text("a"), text(kilobyte)), call("ereplace", times("a", most-1), text(""), text("b")),
		call("regex_replace", times("a", 4095), text("a"), text(kilobyte)), call("to_hex", times("a", most/2)), call("to_base64", times("a", most/4*3)),
		call("to_bytes", times("a", most/2)), call("upper", call("+", text("ɐ"), times("a", most-3))),
	} {
		e = call("byte_length", e)
		scope := oracle.NewScript(duckdb.Dialect{}, oracle.Run{}).NewScope()
		table := newSampleTable(2)
		table.add(trial.r, exactsOf(x.Type))
		table.batch.Vectors[1].Set(0, schema.IntValue(0))
		table.batch.Vectors[1].Set(1, schema.IntValue(1))
		result := scope.Value(e)
		got, want := evaluated(e, &table.batch), trial.ask(result, scope.Over("(SELECT range AS n, n AS c1 FROM range(2))"), newSampleTable(1))
		if !slices.Equal(got, want) || strings.HasPrefix(got[0], "rejected") || got[1] != "rejected: too_long" {
			t.Errorf("%s gives %q, and its rule %q", e.Args[0].Function.Name, got, want)
		}
	}
}

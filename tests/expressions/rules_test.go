package expressions

import (
	"cmp"
	"database/sql"
	"encoding/hex"
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply/verify"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	oracle "github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/sql/duckdb"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/harness"
)

var (
	ruleSeed  = flag.Uint64("rules.seed", 1, "the seed of the values on which the engine and the oracle's rules are compared")
	ruleCalls = flag.Int("rules.calls", 12, "how many choices of argument types each function is compared on")
)

const ruleRows = 200

// samplersByParam replaces the samplers of a parameter. The key is its name, or "function.name".
var samplersByParam = map[string][]sampler{
	"places":    literals(schema.Int64, "0", "1", "2", "7", "19", "23", "38"),
	"digits":    literals(schema.Int64, "1", "3", "12", "38"),
	"precision": literals(schema.Int64, "2", "12", "19", "38"),
	"scale":     literals(schema.Int64, "0", "2", "19", "38"),
	"length":    literals(schema.Int64, "1", "4", "21"),
	"group":     literals(schema.Int64, "0", "1"),
	"mode":      literals(schema.String, "round_inf", "HALF_EVEN", "half_even", "trunc_zero", "floor", "ceil"),
	"unit":      literals(schema.String, "year", "Quarter", "month", "week", "day", "hour", "minute", "second"),
	"weekday":   literals(schema.String, "sun", "Monday", "THU", "saturday"),
	"origin":    literals(schema.String, "sun", "Monday", "THU", "saturday"),
	"encoding":  literals(schema.String, "utf-8", "latin-1", "windows-1252", "ibm037", "ibm1047", "ibm1140"),
	"format":    literals(schema.String, timeFormats...),

	"width": sizes, "repeat.count": sizes, "space.count": sizes, "set_field.n": sizes,
	"shift_left.places":  numberSamplers,
	"shift_right.places": numberSamplers,
	"bit_compress.s":     {spelled(from(schema.String, madeOf(9, "0", "1", "00000000", "1111111111111111")))},
}

// sizes are small or past any limit, since those between make strings of megabytes.
var sizes = []sampler{exactsOf(schema.Of(schema.Int8)), {Type: schema.Of(schema.Int64), draw: joined("|-", "0|1|3|40|9223372036854775807|4294967297").draw}}

var timeFormats = []string{
	"%yyyy%mm%dd", "%dd%mm%1950yy", "%yyyy%ddd", "%hh%nn%ss", "%hh%nn%ss%SSS", "%yyyy%mm%dd%hh%nn%ss%SSSSSS", "%yy%WW%E",
	"%d/%m/%yyyy", " %eee, %(d,s) %(mmm,u) %9950yy ", "%(mmmm,-10)|%(dd,v)|%yyyy|%(eeee,w,+10)", "%(mmmm,+9) %dd.%yyyy (%e %E %W) 100%% é",
	"%(m,s)%(d,s)%yyyy", "%(ddd,s)%yyyy", " %(n,s)%h", "%yyyy %(ddd,v) %(eeee,-9)", "%h:%n:%s", "%(H,s)%nn%(aa,t)", "%HH:%nn:%ss.3 %aa", "%(ss.0,v)'%nn'%hh",
	"%yyyy-%mm-%ddT%hh:%nn:%(s.6,s)", "%eee %ddd %yyyy %WW %H:%nn %aa",
}

func samplersOf(f *expr.Function, p expr.Param) []sampler {
	for _, key := range []string{f.Name + "." + p.Name, p.Name} {
		if samplers := samplersByParam[key]; samplers != nil {
			return samplers
		}
	}
	all := slices.Concat(numberSamplers, temporalSamplers, otherSamplers, literals(schema.Int64, "1", "-100"), literals(schema.String, "a", "2000-01-01"))
	return slices.DeleteFunc(all, func(s sampler) bool { return !p.Takes.Includes(s.Type) })
}

// system runs the SQL of a dialect.
type system interface {
	oracle.Dialect
	// table returns some samples' columns, and each row's number as n.
	table(*sampleTable) string
	// ask returns the text of a result's value and its fault, for each row of a table made from some samples, in the order of n.
	ask(t *testing.T, result oracle.Result, table string, from *sampleTable) [][]*string
}

// trial compares the engine with a dialect's rules.
type trial struct {
	*testing.T
	system system
	r      *rand.Rand
}

type inDuckDB struct {
	duckdb.Dialect
	conn *sql.Conn
}

func connect(t *testing.T) inDuckDB {
	db, err := sql.Open("duckdb", "?threads=1")
	harness.Must(t, err)
	conn, err := db.Conn(t.Context())
	harness.Must(t, err)
	harness.Must(t, verify.RegisterHelpers(conn))
	_, err = conn.ExecContext(t.Context(), "PRAGMA disable_optimizer")
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, cmp.Or(conn.Close(), db.Close())) })
	return inDuckDB{conn: conn}
}

func (d inDuckDB) table(s *sampleTable) string {
	columns := []string{fmt.Sprintf("unnest(range(%d)) AS n", s.batch.Rows)}
	for _, c := range s.columns {
		column := "decode(unhex(nullif(unnest(string_split(?, ',')), 'null')))"
		if c.Type.Kind == schema.Binary {
			column = "unhex(" + column + ")"
		}
		columns = append(columns, fmt.Sprintf("CAST(%s AS %s) AS %s", column, d.Type(c.Type), oracle.Column(c.Column)))
	}
	return "(SELECT " + strings.Join(columns, ", ") + ")"
}

func (d inDuckDB) ask(t *testing.T, result oracle.Result, table string, from *sampleTable) (answers [][]*string) {
	value := "CAST(" + result.SQL + " AS VARCHAR)"
	if result.Type.Kind == schema.Binary {
		value = "hex(" + result.SQL + ")"
	} else if result.Type.IsFloat() {
		value = result.SQL
	}
	var texts []any
	for _, c := range from.columns {
		texts = append(texts, c.cells)
	}
	query := fmt.Sprintf("SELECT %s, %s FROM %s ORDER BY n", value, cmp.Or(result.Fault, "NULL"), table)
	rows, err := d.conn.QueryContext(t.Context(), query, texts...)
	if err != nil {
		t.Fatalf("%v\n%s", err, query)
	}
	for rows.Next() {
		answer := make([]*string, 2)
		harness.Must(t, rows.Scan(&answer[0], &answer[1]))
		answers = append(answers, answer)
	}
	harness.Must(t, rows.Err())
	return answers
}

func newTrial(t *testing.T, on system) trial {
	return trial{t, on, rand.New(rand.NewPCG(*ruleSeed, uint64(crc32.ChecksumIEEE([]byte(t.Name())))))}
}

// sampleTable is the same rows for the engine and for a system.
type sampleTable struct {
	batch   vector.Batch
	columns []sampleColumn
}

type sampleColumn struct {
	*expr.Expr
	cells string // with commas between: null, or the hex of a text
}

// add returns an argument, which is a new column unless it is a constant.
func (s *sampleTable) add(r *rand.Rand, from sampler) *expr.Expr {
	if from.constant {
		return expr.LiteralOf(from.Type, from.value(r))
	}
	t, id := from.OrNull(r.IntN(2) == 0), vector.ID(len(s.batch.Vectors))
	v, cells := vector.New(t), make([]string, s.batch.Rows)
	v.Reset(len(cells))
	for row := range cells {
		value := from.value(r)
		if cells[row] = hex.EncodeToString([]byte(schema.Format(t, value))); t.Nullable && r.IntN(12) == 0 {
			value, cells[row] = schema.Value{Null: true}, "null"
		}
		v.Set(row, value)
	}
	s.batch.Vectors, s.columns = append(s.batch.Vectors, v), append(s.columns, sampleColumn{expr.ColumnOf(id, t), strings.Join(cells, ",")})
	return expr.ColumnOf(id, t)
}

func newSampleTable(rows int) *sampleTable {
	return &sampleTable{batch: vector.Batch{Rows: rows, Vectors: []*vector.Vector{nil}}}
}

// ask returns an outcome for each row of a table, in the order of its column n.
func (t trial) ask(result oracle.Result, table string, from *sampleTable) (outcomes []string) {
	for _, answer := range t.system.ask(t.T, result, table, from) {
		switch value, fault := answer[0], answer[1]; {
		case fault != nil:
			outcomes = append(outcomes, "rejected: "+*fault)
		case value == nil:
			outcomes = append(outcomes, "null")
		default:
			outcomes = append(outcomes, reread(result.Type, *value))
		}
	}
	return outcomes
}

func reread(t schema.Type, text string) string {
	if t.Kind == schema.TimestampTZ {
		text += "Z"
	}
	v, problem := schema.Parse(t, []byte(text))
	if problem != nil || t.IsFloat() && (text == "-0" || text == "-0.0") || t.IsString() && v.Text != text {
		return "no " + t.String() + ": " + text
	}
	return shown(t, v)
}

func shown(t schema.Type, v schema.Value) string {
	if v.Null {
		return "null"
	}
	return fmt.Sprintf("%q", schema.Format(t, v))
}

func (t trial) newScope() *oracle.Scope {
	script := oracle.NewScript(t.system, oracle.Run{})
	script.Begin(t.Name(), 1)
	return script.NewScope()
}

// call compares one call, and reports whether the function, and its rule, take such arguments.
func (t trial) call(f *expr.Function, samplers ...sampler) bool {
	if _, err := f.Call("", newSampleTable(0).arguments(t.r, f, samplers)...); err != nil {
		return false
	}
	table := newSampleTable(ruleRows)
	args := table.arguments(t.r, f, samplers)
	e, err := f.Call("", args...)
	if err != nil {
		return false
	}
	scope := t.newScope()
	result := scope.Value(e)
	if harness.Must(t, scope.Err()); scope.Stages[0].Refusals != nil {
		return false
	}
	want, got := t.ask(result, scope.Over(t.system.table(table)), table), evaluated(e, &table.batch)
	for row := range got {
		if got[row] != want[row] {
			var given []string
			for _, arg := range args {
				given = append(given, arg.Type.String()+" "+evaluated(arg, &table.batch)[row])
			}
			t.Errorf("%s(%s) is %s, but its rule gives %s", f.Name, strings.Join(given, ", "), got[row], want[row])
			break
		}
	}
	return true
}

func (s *sampleTable) arguments(r *rand.Rand, f *expr.Function, samplers []sampler) (args []*expr.Expr) {
	for _, from := range samplers {
		arg := s.add(r, from)
		if f.Catches {
			if converted, err := expr.Lookup("int8").Call("", arg); err == nil {
				arg = converted
			}
		}
		args = append(args, arg)
	}
	return args
}

func evaluated(e *expr.Expr, b *vector.Batch) []string {
	v, faults := expr.NewEvaluator(e).Evaluate(b)
	outcomes := make([]string, b.Rows)
	for _, fault := range faults {
		outcomes[fault.Row] = cmp.Or(outcomes[fault.Row], "rejected: "+fault.Problem.Reason)
	}
	for row := range outcomes {
		if outcomes[row] == "" {
			outcomes[row] = shown(e.Type, v.Value(row))
		}
	}
	return outcomes
}

// calls compares a function on random choices of arguments. Any samplers that are given supply the first.
func (t trial) calls(f *expr.Function, count int, first ...sampler) {
	made := 0
	for try := 0; made < count && try < 200*count; try++ {
		var samplers []sampler
		for i := 0; i < len(f.Params) || i > 0 && f.Params[len(f.Params)-1].Repeats && t.r.IntN(3) == 0; i++ {
			p := f.Params[min(i, len(f.Params)-1)]
			if p.Optional && t.r.IntN(3) == 0 {
				break
			}
			samplers = append(samplers, pick(t.r, samplersOf(f, p)...))
		}
		if len(first) > 0 {
			samplers[0] = first[made%len(first)]
		}
		if t.call(f, samplers...) {
			made++
		}
	}
	if made == 0 {
		t.Errorf("no call of %s could be made", f.Signature())
	}
}

func TestEngineAgreesWithRules(t *testing.T) { checkFunctions(t, connect(t)) }

func checkFunctions(t *testing.T, on system) {
	for _, f := range expr.Functions() {
		if oracle.HasRule(on, f.Name) && !f.ReadsPartition && f.Family != "Run facts" {
			t.Run(f.Family+"/"+f.Name, func(t *testing.T) { newTrial(t, on).calls(f, *ruleCalls*max(len(f.Params), 1)/2) })
		}
	}
}

func TestEngineReadsTextAsRulesDo(t *testing.T) { checkReading(t, connect(t)) }

func checkReading(t *testing.T, on system) {
	for _, kind := range schema.Kinds() {
		t.Run(kind.String(), func(t *testing.T) {
			trial, f := newTrial(t, on), expr.Lookup(kind.String())
			switch to := schema.Of(kind); {
			case to.IsNumber():
				trial.calls(f, *ruleCalls, numberSpellings...)
			case to.IsTemporal():
				for _, spelling := range temporalSpellings {
					trial.call(f, spelling)
				}
			case to.IsString():
				all := slices.Concat(numberSamplers, temporalSamplers, otherSamplers)
				trial.calls(f, 2*len(all), all...)
			default:
				trial.calls(f, 2, damaged(joined("true|T|Yes|y|1|FALSE|f|no|N|0|on|")), damaged(joined("|00|fF|c3A9|0")))
			}
		})
	}
}

func TestEngineFollowsFormatsAsRulesDo(t *testing.T) { checkFormats(t, connect(t)) }

func checkFormats(t *testing.T, on system) {
	trial := newTrial(t, on)
	for _, constant := range literals(schema.String, timeFormats...) {
		for _, values := range temporalSamplers {
			format, err := schema.NewOutputFormat(constant.draw(nil), values.Kind)
			if err != nil {
				continue
			}
			written := damaged(sampler{draw: func(r *rand.Rand) string { return string(format.Append(nil, values.value(r).Int.Int64())) }})
			trial.call(expr.Lookup("format"), values, constant)
			trial.call(expr.Lookup(values.Kind.String()), written, constant)
			if format.Digits() > 0 {
				trial.call(expr.Lookup("decimal_to_"+values.Kind.String()), sampler{Type: schema.DecimalOf(30, 1), draw: written.draw}, constant)
			}
		}
	}
}

// A float's fewest digits are hardest to find at a power of two, where its neighbours are unequally far.
func TestEngineWritesFloatsAsRulesDo(t *testing.T) { checkFloats(t, connect(t)) }

func checkFloats(t *testing.T, on system) {
	trial := newTrial(t, on)
	for kind, lowest := range map[schema.Kind]int{schema.Float32: -149, schema.Float64: -1074} {
		for first := lowest; first < -lowest; first += ruleRows {
			power := first
			trial.call(expr.Lookup("string"), sampler{Type: schema.Of(kind), draw: func(*rand.Rand) string {
				power++
				return fmt.Sprint(math.Ldexp(1, lowest+(power-1-lowest)%(-2*lowest)))
			}})
		}
	}
}

package expr

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var wholes = TypeClass{"integer", schema.Type.IsInteger, intType}

func bitFunctions() []*Function {
	x, places, position := param("x", wholes), param("places", integers), param("position", integers)
	pair := func(name, doc, result string, combine func(a, b int64) int64) *Function {
		return &Function{
			Name: name, Params: []Param{param("a", wholes), param("b", wholes)}, Doc: doc, Example: name + "(12, 10)", Gives: result,
			bind: bindBits(2, eachWord(func(r row) int64 { return combine(r.word(0), r.word(1)) })),
		}
	}
	return []*Function{
		pair("bit_and", "The bits set in both. This family works on the 64 bits of an int64, or of a uint64 if an operand is one.", "8", func(a, b int64) int64 { return a & b }),
		pair("bit_or", "The bits set in either.", "14", func(a, b int64) int64 { return a | b }),
		pair("bit_xor", "The bits set in just one.", "6", func(a, b int64) int64 { return a ^ b }),
		{
			Name: "bit_not", Params: []Param{x},
			Doc: "With every bit flipped.", Example: "bit_not(12)", Gives: "-13",
			bind: bindBits(1, mapWords(func(w int64) int64 { return ^w })),
		},
		{
			Name: "shift_left", Params: []Param{x, places},
			Doc: "Times 2 for each of 0 to 63 places. A result that does not fit rejects the row.", Example: "shift_left(3, 4)", Gives: "48",
			bind: bindShift(func(v schema.Int128, places int64) (schema.Int128, bool) {
				return v.Mul(schema.Int128{Lo: 1 << places})
			}),
		},
		{
			Name: "shift_right", Params: []Param{x, places},
			Doc: "Halved and rounded down for each of 0 to 63 places.", Example: "shift_right(-7, 1)", Gives: "-4",
			bind: bindShift(func(v schema.Int128, places int64) (schema.Int128, bool) {
				return schema.Int128{Hi: v.Hi, Lo: v.Lo>>places | uint64(v.Hi)<<(64-places)}, true
			}),
		},
		{
			Name: "bit_count", Params: []Param{x},
			Doc: "How many bits are set.", Example: "bit_count(13)", Gives: "3",
			bind: gives(int32Type, mapWords(func(w int64) int64 { return int64(bits.OnesCount64(uint64(w))) })),
		},
		{
			Name: "test_bit", Params: []Param{x, position},
			Doc: "Whether a bit is set. The lowest is 1 and the highest 64; another position rejects the row.", Example: "test_bit(4, 3)", Gives: "true",
			bind: givesOrFails(boolType, eachChecked(func(r row) (int64, *schema.Problem) {
				mask, problem := bitAt(r.word(1))
				return vector.Bit(r.word(0)&mask != 0), problem
			})),
		},
		{
			Name: "set_bit", Params: []Param{x, position, param("on", bools)},
			Doc: "With a bit, numbered as for `test_bit`, set or cleared.", Example: "set_bit(8, 1, true)", Gives: "9",
			bind: func(e *Expr) error {
				e.mayFail = true
				return bindBits(1, eachChecked(func(r row) (int64, *schema.Problem) {
					mask, problem := bitAt(r.word(1))
					return r.word(0)&^mask | mask&-r.word(2), problem
				}))(e)
			},
		},
		{
			Name: "bit_expand", Params: []Param{x},
			Doc: "The binary digits, without leading zeros.", Example: "bit_expand(352)", Gives: "101100000",
			bind: gives(schema.Type{Kind: schema.String, Length: 64}, buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
				return strconv.AppendUint(dst, uint64(r.word(0)), 2), nil
			})),
		},
		{
			Name: "bit_compress", Params: []Param{subject},
			Doc: "The uint64 that binary digits spell.", Example: "bit_compress('0101100000')", Gives: "352",
			bind: givesOrFails(uint64Type, unsigned(eachChecked(compressBits))),
		},
	}
}

// bindBits gives the first operands, and the result, one 64-bit type.
func bindBits(operands int, k kernel) func(*Expr) error {
	return func(e *Expr) error {
		if !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Type.Kind == schema.Uint64 }) {
			return gives(intType, k)(e)
		}
		for i := range operands {
			e.Args[i] = widened(e.Args[i], uint64Type)
		}
		return gives(uint64Type, unsigned(k))(e)
	}
}

// unsigned takes the words that k gives to be uint64s.
func unsigned(k kernel) kernel {
	return func(c *call) {
		if k(c); slices.ContainsFunc(c.out.Words, func(w int64) bool { return w < 0 }) {
			c.out.High = vector.Zeroed(c.out.High, c.out.Len())
		}
	}
}

func bindShift(shift func(v schema.Int128, places int64) (schema.Int128, bool)) func(*Expr) error {
	return func(e *Expr) error {
		t := intType
		if e.Args[0].Type.Kind == schema.Uint64 {
			t = uint64Type
		}
		return givesOrFails(t, func(c *call) {
			c.eachExact(func(row int) (schema.Int128, *schema.Problem) {
				if places := c.args[1].Words[row]; places >= 0 && places < 64 {
					return orOverflow(shift(c.args[0].Int128(row), places))
				}
				return schema.Int128{}, schema.Undefined
			})
		})(e)
	}
}

func bitAt(position int64) (mask int64, _ *schema.Problem) {
	if position < 1 || position > 64 {
		return 0, schema.Undefined
	}
	return 1 << (position - 1), nil
}

func compressBits(r row) (w int64, problem *schema.Problem) {
	if len(r.text(0)) == 0 {
		return 0, schema.NotBits
	}
	for _, digit := range r.text(0) {
		switch {
		case digit-'0' > 1:
			return 0, schema.NotBits
		case w < 0:
			problem = schema.Overflow
		}
		w = w<<1 | int64(digit-'0')
	}
	return w, problem
}

package expressions

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// sampler makes awkward values of one type, as text. A text that the type refuses is drawn again.
type sampler struct {
	schema.Type
	draw     func(*rand.Rand) string
	constant bool // the argument is a literal, not a column
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// from samples a column's edges and its random values.
func from(kind schema.Kind, c column) sampler {
	return sampler{Type: schema.Of(kind), draw: func(r *rand.Rand) string {
		if r.IntN(4) == 0 {
			return pick(r, c.edges...)
		}
		return c.random(r)
	}}
}

// literals returns a constant for each text.
func literals(kind schema.Kind, texts ...string) (all []sampler) {
	for _, text := range texts {
		all = append(all, sampler{schema.Of(kind), func(*rand.Rand) string { return text }, true})
	}
	return all
}

func (s sampler) value(r *rand.Rand) schema.Value {
	for {
		if v, problem := schema.Parse(s.Type, []byte(s.draw(r))); problem == nil {
			return v
		}
	}
}

func digitsOf(r *rand.Rand, alphabet string, count int) string {
	digits := make([]byte, count)
	for i := range digits {
		digits[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(digits)
}

func exactsOf(t schema.Type) sampler {
	return sampler{Type: t, draw: func(r *rand.Rand) string {
		low, high := limits(t)
		sign := pick(r, "", "", "-")
		switch r.IntN(6) {
		case 0:
			return fmt.Sprintf("%se-%d", pick(r, low, high, new(big.Int).Sub(high, big.NewInt(1))), t.Scale)
		case 1:
			return sign + pick(r, "0", "1", "2", "0.5", "2.5", "0.125", "12", "31", "64", "86400", "2440588", "20240229", "235959", "1152921573326323713")
		case 2:
			return sign + strconv.Itoa(r.IntN(70))
		}
		alphabet := pick(r, "0123456789", "0123456789", "09", "05", "9")
		return sign + "0" + digitsOf(r, alphabet, r.IntN(t.WholeDigits()+1)) + "." + digitsOf(r, alphabet, pick(r, t.Scale, r.IntN(t.Scale+1)))
	}}
}

func floatsOf(kind schema.Kind) sampler {
	return sampler{Type: schema.Of(kind), draw: func(r *rand.Rand) string {
		sign := pick(r, "", "", "-")
		switch r.IntN(6) {
		case 0:
			return sign + pick(r, "0", "1", "2", "0.5", "1.7976931348623157e308", "5e-324", "3.4028235e38", "1e-45", "1e-4", "1e16", "1e23", "0.29", "1.005",
				"9007199254740992", "9223372036854775808", "3.141592653589793", "1.5707963267948966", "709.7", "710.2", "745", "0.9999999999", "1.0000001")
		case 1:
			return fmt.Sprint(math.Float64frombits(r.Uint64()))
		case 2:
			return fmt.Sprintf("%s%d5e-%d", sign, r.Int64()>>r.IntN(64), r.IntN(9))
		case 3:
			return sign + strconv.Itoa(r.IntN(70))
		}
		return fmt.Sprint(r.NormFloat64() * math.Pow10(pick(r, 0, 1, r.IntN(80)-40)))
	}}
}

// joined takes one choice from each list, whose choices are separated by bars.
func joined(lists ...string) sampler {
	return sampler{Type: schema.Of(schema.String), draw: func(r *rand.Rand) (text string) {
		for _, list := range lists {
			text += pick(r, strings.Split(list, "|")...)
		}
		return text
	}}
}

// damaged drops, doubles or replaces a character in some of a sampler's texts, and pads others.
func damaged(s sampler) sampler {
	return sampler{Type: schema.Of(schema.String), draw: func(r *rand.Rand) string {
		text := []rune(s.draw(r))
		switch at := r.IntN(len(text) + 1); {
		case r.IntN(6) == 0:
			return pick(r, " ", "\t", "\u00a0", "\u200b", "") + string(text) + pick(r, " ", "\r\n", "\v\u3000", "\x00", "")
		case r.IntN(3) == 0 && at < len(text):
			return string(text[:at]) + pick(r, "", "", strings.Repeat(string(text[at]), 2), "0", "1", "3", "9", " ", "_", ",", "ſ", strings.ToUpper(string(text[at]))) + string(text[at+1:])
		}
		return string(text)
	}}
}

func spelled(s sampler) sampler {
	return damaged(sampler{draw: func(r *rand.Rand) string { return schema.Format(s.Type, s.value(r)) }})
}

const (
	someDates  = "2024-02-29|2023/2/29|0001.1.1|9999 12 31|0000-01-01|20260131|20261301|31 Jan 2026|1-september-0987|Sept 1 2020|MAY 5, 2021|Feb/30/2020|31/01/2026|10000-01-01|infinity|epoch"
	someClocks = "0:00|00:00:00|23:59:59.999999|24:00:00|12:00 am|12:30:01.5 PM|1:05 pm|11:59:59.9999999 Pm|13:00 PM|0:10 AM|1:02:03.1234560|7:60|00:00:00.0000001"
)

var (
	numberSamplers = []sampler{
		exactsOf(schema.Of(schema.Int8)), exactsOf(schema.Of(schema.Int16)), exactsOf(schema.Of(schema.Int32)), exactsOf(schema.Of(schema.Int64)),
		exactsOf(schema.Of(schema.Uint8)), exactsOf(schema.Of(schema.Uint32)), exactsOf(schema.Of(schema.Uint64)),
		exactsOf(schema.DecimalOf(2, 2)), exactsOf(schema.DecimalOf(12, 2)), exactsOf(schema.DecimalOf(18, 9)), exactsOf(schema.DecimalOf(19, 0)),
		exactsOf(schema.DecimalOf(38, 0)), exactsOf(schema.DecimalOf(38, 1)), exactsOf(schema.DecimalOf(38, 19)), exactsOf(schema.DecimalOf(38, 38)),
		floatsOf(schema.Float32), floatsOf(schema.Float64),
	}
	zonedSampler     = sampler{Type: schema.Of(schema.TimestampTZ), draw: func(r *rand.Rand) string { return from(schema.Timestamp, timestamps).draw(r) + "Z" }}
	temporalSamplers = []sampler{from(schema.Date, dates), from(schema.Time, times), from(schema.Timestamp, timestamps), zonedSampler}
	otherSamplers    = []sampler{
		from(schema.Bool, truths), from(schema.Binary, raws), from(schema.String, texts),
		{Type: schema.Type{Kind: schema.String, Length: 4}, draw: words.random}, {Type: schema.Type{Kind: schema.Char, Length: 3}, draw: words.random},
	}
	numberSpellings = []sampler{
		damaged(joined("||-|+", "|0|00|1|127|128|42|1000000000000000000000|99999999999999999999999999999999999999|100000000000000000000000000000000000000|0x1|nan|inf",
			"|||.|.0|.5|.250|.00000000000000000000000000000000000000100", "||||e0|E+2|e-2|e-19|e37|e39|e400|e-400|e99999999999999999999|e")),
		spelled(exactsOf(schema.DecimalOf(12, 2))), spelled(exactsOf(schema.Of(schema.Int64))), spelled(floatsOf(schema.Float64)),
	}
	temporalSpellings = []sampler{
		damaged(joined(someDates)), damaged(joined(someClocks)), damaged(joined(someDates, " | |T|t", someClocks)),
		damaged(joined(someDates, "| 0:00|T23:30:00.5| 1:00 pm| 1:00:00.0000001", "Z|z| UTC|+01|-0130| +23:59|-24:00|+1| Europe/Paris")),
		spelled(temporalSamplers[0]), spelled(temporalSamplers[1]), spelled(temporalSamplers[2]), spelled(zonedSampler),
	}
)

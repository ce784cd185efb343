package duckdb

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/keys"
)

// A code page is the character of each byte, in order. These follow glibc's iconv, not the tables that the engine uses.
var (
	latin1 = func() string {
		page := make([]rune, 256)
		for i := range page {
			page[i] = rune(i)
		}
		return string(page)
	}()

	ibm037 = shuffledLatin1("" +
		"000102039c09867f978d8e0b0c0d0e0f101112139d8508871819928f1c1d1e1f80818283840a171b88898a8b8c050607909116939495960498999a9b14159e1a" +
		"20a0e2e4e0e1e3e5e7f1a22e3c282b7c26e9eaebe8edeeefecdf21242a293bac2d2fc2c4c0c1c3c5c7d1a62c255f3e3ff8c9cacbc8cdcecfcc603a2340273d22" +
		"d8616263646566676869abbbf0fdfeb1b06a6b6c6d6e6f707172aabae6b8c6a4b57e737475767778797aa1bfd0dddeae5ea3a5b7a9a7b6bcbdbe5b5dafa8b4d7" +
		"7b414243444546474849adf4f6f2f3f57d4a4b4c4d4e4f505152b9fbfcf9faff5cf7535455565758595ab2d4d6d2d3d530313233343536373839b3dbdcd9da9f")

	codePages = map[string]string{
		"latin-1":      latin1,
		"windows-1252": string([]rune(latin1)[:0x80]) + strings.ReplaceAll("€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ", "?", unassigned) + string([]rune(latin1)[0xa0:]),
		"ibm037":       ibm037,
		"ibm1047":      strings.NewReplacer("¬", "^", "^", "¬", "Ý", "[", "[", "Ý", "]", "¨", "¨", "]").Replace(ibm037),
		"ibm1140":      strings.ReplaceAll(ibm037, "¤", "€"),
	}
)

// unassigned stands in a code page for a byte that is no character.
const unassigned = "\ufffd"

func shuffledLatin1(digits string) (page string) {
	codes, _ := hex.DecodeString(digits)
	for _, code := range codes {
		page += string(rune(code))
	}
	return page
}

// Collated implements sql.Dialect. Code page 037 has the characters of Latin-1, so all others come last as they are.
func (Dialect) Collated(value string, by keys.Collation) string {
	switch by {
	case keys.Caseless:
		return lowered(value)
	case keys.EBCDIC:
		return fmt.Sprintf("translate(%s, %s, %s)", value, quoted(ibm037), quoted(latin1))
	}
	return value
}

package expr

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"hash/crc32"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/schema"
)

func hashFunctions() []*Function {
	digest := func(name, start string, size int, newHash func() hash.Hash) *Function {
		return &Function{
			Name: name, Params: []Param{someBytes},
			Doc: "The digest, in lower-case hexadecimal.", Example: "left(" + name + "('abc'), 16)", Gives: start,
			bind: bindDigest(size, func([]byte) hash.Hash { return newHash() }),
		}
	}
	return []*Function{
		digest("md5", "900150983cd24fb0", md5.Size, md5.New),
		digest("sha1", "a9993e364706816a", sha1.Size, sha1.New),
		digest("sha256", "ba7816bf8f01cfea", sha256.Size, sha256.New),
		digest("sha512", "ddaf35a193617aba", sha512.Size, sha512.New),
		{
			Name: "hmac_sha256", Params: []Param{someBytes, param("key", someBytes.Takes)},
			Doc:     "The keyed digest. It masks a value: without the key, nobody can test a guess.",
			Example: "left(hmac_sha256('what do ya want for nothing?', 'Jefe'), 16)", Gives: "5bdcc146bf60754e",
			bind: bindDigest(sha256.Size, func(key []byte) hash.Hash { return hmac.New(sha256.New, key) }),
		},
		{
			Name: "crc32", Params: []Param{someBytes},
			Doc: "The checksum that zip uses, as a uint32.", Example: "crc32('123456789')", Gives: "3421780262",
			bind: gives(schema.Of(schema.Uint32), eachWord(func(r row) int64 { return int64(crc32.ChecksumIEEE(r.text(0))) })),
		},
		{
			Name: "xxh3", Params: []Param{someBytes},
			Doc: "A fast hash, as a uint64. `xxh3(key) % 100` stands in for a random number, and is the same on every run.", Example: "xxh3('')", Gives: "3244421341483603138",
			bind: gives(uint64Type, unsigned(eachWord(func(r row) int64 { return int64(xxh3.Hash(r.text(0))) }))),
		},
	}
}

// bindDigest keeps one hash for as long as the key, if there is one, stays the same.
func bindDigest(size int, newHash func(key []byte) hash.Hash) func(*Expr) error {
	return func(e *Expr) error {
		e.Type = schema.Type{Kind: schema.String, Length: 2 * size}
		e.kernel = func() kernel {
			var key, sum []byte
			h := newHash(nil)
			return buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
				if next := r.secondTextOr(nil); !bytes.Equal(next, key) {
					key, h = append(key[:0], next...), newHash(next)
				}
				h.Reset()
				h.Write(r.text(0))
				sum = h.Sum(sum[:0])
				return hex.AppendEncode(dst, sum), nil
			})
		}
		return nil
	}
}

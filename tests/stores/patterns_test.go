package stores

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/tests/harness"
)

func TestPatterns(t *testing.T) {
	odd := "odd/a b+c%20#d?é&=.csv"
	want := map[string][]string{
		"in/*.csv":         {"in/B.csv", "in/a.csv", "in/a1.csv", "in/c[1].csv"},
		"in/a*":            {"in/a.csv", "in/a.txt", "in/a1.csv"},
		"in/a?.csv":        {"in/a1.csv"},
		"in/[A-Z].csv":     {"in/B.csv"},
		"in/{a,B}.csv":     {"in/B.csv", "in/a.csv"},
		"in/c[1].csv":      {"in/c[1].csv"},
		"in/**/a.csv":      {"in/a.csv", "in/a.d/a.csv", "in/a.d/deep/a.csv"},
		"in/a**/a.csv":     {"in/a.d/a.csv"},
		"in/a.d/**":        {"in/a.d/a.csv", "in/a.d/deep/a.csv"},
		"*/a.csv":          {"in/a.csv", "in2/a.csv"},
		"{in,in2,no}/a.c*": {"in/a.csv", "in2/a.csv"},
		"{in/a,in2/a}.csv": {"in/a.csv", "in2/a.csv"},
		"i*/a.d/*/*.csv":   {"in/a.d/deep/a.csv"},
		"in/.*.csv":        {"in/.hidden.csv"},
		"./in//a?.csv":     {"in/a1.csv"},
		"odd/*":            {odd},
	}
	eachStore(t, func(t *testing.T, s *harness.Store) {
		dir := t.TempDir()
		for _, name := range []string{"in/a.csv", "in/a1.csv", "in/B.csv", "in/a.txt", "in/c[1].csv", "in/.hidden.csv", "in/a.d/a.csv", "in/a.d/deep/a.csv", "in2/a.csv", odd} {
			s.Write(name, name)
			harness.Write(t, dir, name, name)
		}
		for pattern, names := range want {
			infos, err := s.Match(t.Context(), pattern)
			var got []string
			for _, info := range infos {
				harness.Equal(t, int64(len(info.Name)), info.Size)
				got = append(got, info.Name)
			}
			local, _ := files.Match(dir, pattern)
			harness.Equal(t, []any{pattern, names, names, nil}, []any{pattern, got, local, err})
		}
		harness.Equal(t, odd, s.Read(odd))
		harness.Must(t, s.Remove(t.Context(), "in/.hidden.csv"))
		for pattern, want := range map[string]error{"in/z*.csv": files.ErrNoMatch, "no/**/*.csv": files.ErrNoMatch, "no/*": files.ErrNoMatch, "in/z.csv": fs.ErrNotExist} {
			if _, err := s.Match(t.Context(), pattern); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", pattern, err, want)
			}
		}
	})
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		s.Write("in/empty.csv", "")
		p := newProject(t, s, copying("one", inStore+at("in/a.csv"), at("out.csv"))+copying("many", inStore+at("in/a*.csv"), at("out.csv"))+
			copying("empty", inStore+at("in/empty.csv"), at("out.csv")))
		p.Fails("cannot read in/a.csv: no such file in connection.store", "one")
		p.Fails("no file matches in/a*.csv in connection.store", "many")
		p.Fails("in/empty.csv", "empty")
	})
}

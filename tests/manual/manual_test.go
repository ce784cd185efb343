package main

import (
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/cmd/cli"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// understand does all that partita does with a command line before it runs it, and returns the command's path.
func understand(line string) (string, error) {
	line, _, _ = strings.Cut(strings.TrimSpace(line), " >")
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = ' '
	words, err := reader.Read()
	if err != nil || words[0] != "partita" {
		return "", cmp.Or(err, errors.New("it does not start with partita"))
	}
	root := cli.Commands()
	c, args, err := root.Find(words[1:])
	switch {
	case err != nil:
		return "", err
	case c.DisableFlagParsing:
		return c.CommandPath(), inSyntax(c, args)
	case c.Name() == "help":
		_, rest, err := root.Find(args)
		return c.CommandPath(), cmp.Or(err, cobra.NoArgs(c, rest))
	}
	if err := c.ParseFlags(args); err != nil {
		return "", err
	}
	args = c.Flags().Args()
	err = errors.Join(c.ValidateArgs(args), c.ValidateRequiredFlags(), c.ValidateFlagGroups(), root.PersistentPreRunE(c, args))
	if c.HasSubCommands() && len(args) > 0 { // such as runs NAME, which would hide a misspelt verb
		err = errors.Join(err, fmt.Errorf("%s is no command", args[0]))
	}
	return c.CommandPath(), err
}

// inSyntax checks the options of dsjob, which reads its own, against the line of its syntax for the first.
func inSyntax(c *cobra.Command, args []string) error {
	syntax := regexp.MustCompile(`(?m)^\t` + args[0] + ` .*`).FindString(c.Long)
	known := regexp.MustCompile(`-\w+`).FindAllString(syntax, -1)
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") && !slices.Contains(known, arg) {
			return fmt.Errorf("there is no option %s", arg)
		}
	}
	return nil
}

func TestEveryCommandHasAnExampleThatIsUnderstood(t *testing.T) {
	for _, c := range commandsFrom(cli.Commands()) {
		shown := false
		for line := range strings.Lines(c.Example) {
			if strings.HasPrefix(line, "  spark-submit ") { // it runs what export writes
				continue
			}
			path, err := understand(line)
			if shown = shown || strings.HasPrefix(path+" ", c.CommandPath()+" "); err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			}
		}
		if !shown || !strings.Contains(c.UsageString(), c.Example) {
			t.Errorf("the help of %s has no example of it", c.CommandPath())
		}
	}
}

func TestWrongExamplesAreRefused(t *testing.T) {
	for _, line := range []string{
		"plan", "partita plna", "partita plan --sett a=1", "partita plan a b", "partita plan --all --out f", "partita fmt --format html",
		"partita runs shwo", "partita dataset copy one", "partita help runs shwo", "partita dsjob -rnu p j", "partita dsjob -run -max 1 p j",
	} {
		if _, err := understand(line); err == nil {
			t.Errorf("%s passes", line)
		}
	}
}

func TestPagesAndCompletions(t *testing.T) {
	dir := t.TempDir()
	must(t, write(dir))
	unroff := strings.NewReplacer(`\-`, "-", `\&`, "", `\fB`, "", `\fP`, "")
	for _, c := range commandsFrom(cli.Commands()) {
		if c.Name() == "help" {
			continue
		}
		file, err := os.Open(filepath.Join(dir, "man1", pageName(c)))
		must(t, err)
		unzipped, err := gzip.NewReader(file)
		must(t, err)
		page, err := io.ReadAll(unzipped)
		must(t, errors.Join(err, file.Close()))
		for line := range strings.Lines(c.Short + "\n" + c.Example) {
			if !strings.Contains(unroff.Replace(string(page)), strings.TrimSpace(line)) {
				t.Errorf("%s lacks %q:\n%s", pageName(c), line, page)
			}
		}
	}

	// The release packs only what is written.
	config, err := os.ReadFile("../../.goreleaser.yaml")
	must(t, err)
	packed := regexp.MustCompile(`src: \.dist/manual/([^,\s}]+)`).FindAllSubmatch(config, -1)
	for _, match := range packed {
		if found, _ := filepath.Glob(filepath.Join(dir, string(match[1]))); found == nil {
			t.Errorf("nothing is written to %s", match[1])
		}
	}
	if len(packed) == 0 {
		t.Error("the release packs no manual")
	}
}

// Command manual writes the man pages and the shells' completions into a folder, for a release. It is apart so that partita links no Markdown.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/partita-etl/partita/cmd/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./tests/manual FOLDER")
	} else if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(dir string) error {
	man, completions := filepath.Join(dir, "man1"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := cli.Commands()
	err := errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(completions, "partita.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_partita")),
		root.GenFishCompletionFile(filepath.Join(completions, "partita.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "partita.ps1")),
	)
	all := commandsFrom(root)
	for _, c := range all {
		asMarkdown(c)
	}
	for _, c := range all {
		if c.IsAvailableCommand() {
			err = errors.Join(err, writePage(man, c))
		}
	}
	return err
}

func commandsFrom(c *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{c}
	for _, inner := range c.Commands() {
		all = append(all, commandsFrom(inner)...)
	}
	return all
}

// asMarkdown keeps what looks like a tag in a command's description, which cobra would drop.
func asMarkdown(c *cobra.Command) {
	c.DisableAutoGenTag = true
	if c.DisableFlagParsing { // its description is its syntax
		c.Long = c.Short + "\n\n```\n" + c.Long + "\n```"
	}
}

func writePage(dir string, c *cobra.Command) error {
	var page bytes.Buffer
	zipped := gzip.NewWriter(&page)
	if err := errors.Join(doc.GenMan(c, &doc.GenManHeader{Source: "Partita", Manual: "Partita manual"}, zipped), zipped.Close()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, pageName(c)), page.Bytes(), 0o644)
}

func pageName(c *cobra.Command) string {
	return strings.ReplaceAll(c.CommandPath(), " ", "-") + ".1.gz"
}

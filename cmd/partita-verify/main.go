// Command partita-verify is partita with DuckDB linked in, which its verify command needs.
package main

import (
	"os"

	"github.com/partita-etl/partita/apply/verify"
	"github.com/partita-etl/partita/cmd/cli"
)

func main() { os.Exit(cli.Main(verify.Job)) }

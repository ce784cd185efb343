// Command partita plans and runs data integration jobs that are written in HCL.
package main

import (
	"os"

	"github.com/partita-etl/partita/cmd/cli"
)

func main() { os.Exit(cli.Main(nil)) }

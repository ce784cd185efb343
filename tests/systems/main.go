// Command systems checks the types of partita as other systems see it. That takes seconds, where compiling all the drivers for each takes minutes.
package main

import (
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	for _, target := range os.Args[1:] {
		system, processor, _ := strings.Cut(target, "/")
		loaded, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax,
			Env:  append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor),
		}, "./cmd/partita")
		if err != nil {
			log.Fatal(err)
		} else if packages.PrintErrors(loaded) > 0 {
			log.Fatalf("partita would not compile for %s", target)
		}
	}
}

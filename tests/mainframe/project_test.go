// Package mainframe tests complex flat files, through whole jobs.
package mainframe

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// fromHex ignores spaces.
func fromHex(t testing.TB, digits string) string {
	raw, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	harness.Must(t, err)
	return string(raw)
}

// reading returns a job that reads a file with record.cpy, and writes each output and the rejects to a file of its name. The main output's is rows.
func reading(path, settings, extension string, outputs ...string) string {
	job := fmt.Sprintf("job \"read\" {\nsource \"complex_flat_file\" \"in\" {\npath = %q\ncopybook = \"record.cpy\"\nmax_rejects = \"100%%\"\n%s\n}\n", path, settings)
	if outputs == nil {
		outputs = []string{"rows"}
	}
	for _, name := range append(outputs, "rejects") {
		job += fmt.Sprintf("target \"file\" %q {\ninput = %s\npath = \"%[1]s%[3]s\"\n}\n", name, strings.TrimSuffix("source.in."+name, ".rows"), extension)
	}
	return job + "}\n"
}

// objects reads JSON values that follow each other, or one list of them.
func objects(t testing.TB, text string) (all []map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); strings.HasPrefix(text, "[") {
		harness.Must(t, decoder.Decode(&all))
	}
	for decoder.More() {
		var object map[string]any
		harness.Must(t, decoder.Decode(&object))
		all = append(all, object)
	}
	return all
}

// someSettings have one worker, tiny batches and chunks, and many workers.
var someSettings = []harness.Setting{harness.Settings[0], harness.Settings[2], harness.Settings[3]}

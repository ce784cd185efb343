package migrate

import "github.com/partita-etl/partita/engine/files"

// Write puts the files in a folder. Unless it is forced, it writes none if any that is there would change.
func (r *Result) Write(dir string, force bool) error { return files.WriteTree(dir, r.Files, force) }

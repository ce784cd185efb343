package apply

import (
	"os"
	"path/filepath"
)

// KeepFromGit has git ignore a project's .partita folder, if there is one. A ledger that a checkout put back would load its batches again.
func KeepFromGit(dir string) {
	if file, err := os.OpenFile(filepath.Join(dir, ".partita", ".gitignore"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		_, _ = file.WriteString("*\n") // it is a courtesy, which must fail no run
		_ = file.Close()
	}
}

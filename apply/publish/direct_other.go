//go:build !linux

package publish

import "os"

func openDirect(string) *os.File { return nil }

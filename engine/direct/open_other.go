//go:build !linux

package direct

import "os"

func open(string, int) *os.File { return nil }

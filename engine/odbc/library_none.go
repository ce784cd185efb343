//go:build !(linux || darwin || windows) || !(amd64 || arm64) || noodbc

package odbc

import "errors"

func openLibrary(string) (func(name string) (uintptr, error), error) {
	return nil, errors.New("this build of Partita has no ODBC, which needs 64-bit Linux, macOS or Windows and a build without the tag noodbc")
}

func (function) call(...uintptr) outcome { panic("no library was loaded") }

//go:build !(linux || darwin || windows) || !(amd64 || arm64) || noodbc

package odbc

import "errors"

var errLeftOut = errors.New("this build of Partita has no ODBC, which needs 64-bit Linux, macOS or Windows and a build without the tag noodbc")

func openLibrary(string) (uintptr, error) { return 0, errLeftOut }

func find(uintptr, string) (uintptr, error) { return 0, errLeftOut }

func (*library) driverHas(uintptr, string) (has, known bool) { return false, false }

func (function) call(...uintptr) outcome { panic(errLeftOut) }

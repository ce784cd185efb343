//go:build (amd64 || arm64) && !noodbc

package odbc

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/windows"
)

func openLibrary(path string) (find func(name string) (uintptr, error), _ error) {
	search := uintptr(windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	if path == "" {
		path, search = "odbc32.dll", windows.LOAD_LIBRARY_SEARCH_SYSTEM32
	}
	library, err := windows.LoadLibraryEx(path, 0, search)
	if err != nil {
		return nil, fmt.Errorf("cannot load the ODBC driver manager, %s: %w", path, err)
	}
	return func(name string) (uintptr, error) { return windows.GetProcAddress(library, name) }, nil
}

//go:uintptrescapes
func (f function) call(args ...uintptr) outcome {
	result, _, _ := syscall.SyscallN(uintptr(f), args...)
	return outcome(result)
}

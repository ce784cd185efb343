//go:build (amd64 || arm64) && !noodbc

package odbc

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/windows"
)

func openLibrary(path string) (uintptr, error) {
	search := uintptr(windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	if path == "" {
		path, search = "odbc32.dll", windows.LOAD_LIBRARY_SEARCH_SYSTEM32
	}
	library, err := windows.LoadLibraryEx(path, 0, search)
	if err != nil {
		return 0, fmt.Errorf("cannot load the ODBC driver manager, %s: %w", path, err)
	}
	return uintptr(library), nil
}

func find(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}

func (*library) driverHas(driver uintptr, name string) (has, known bool) {
	_, err := find(driver, name)
	return err == nil, driver != 0
}

//go:uintptrescapes
func (f function) call(args ...uintptr) outcome {
	result, _, _ := syscall.SyscallN(uintptr(f), args...)
	return outcome(result)
}

//go:build (linux || darwin) && (amd64 || arm64) && !noodbc

package odbc

import (
	"cmp"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

func openLibrary(path string) (_ uintptr, first error) {
	paths := []string{"libodbc.so.2"}
	if path != "" {
		paths = []string{path}
	} else if runtime.GOOS == "darwin" {
		paths = []string{"libodbc.2.dylib", "/opt/homebrew/lib/libodbc.2.dylib", "/usr/local/lib/libodbc.2.dylib"}
	}
	for _, path := range paths {
		library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if first = cmp.Or(first, err); err == nil {
			return library, nil
		}
	}
	return 0, fmt.Errorf("cannot load the ODBC driver manager (%w); install unixODBC, or put its library's path in %s", first, LibraryVariable)
}

func find(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }

// driverHas asks libltdl, by which unixODBC loads drivers, and which some builds of it keep to themselves.
func (l *library) driverHas(driver uintptr, name string) (has, known bool) {
	lookUp, err := find(l.manager, "lt_dlsym")
	if err != nil || driver == 0 {
		return false, false
	}
	address, _, _ := purego.SyscallN(lookUp, driver, uintptr(unsafe.Pointer(unsafe.StringData(name+"\x00"))))
	return address != 0, true
}

//go:uintptrescapes
func (f function) call(args ...uintptr) outcome {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return outcome(result)
}

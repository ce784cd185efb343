//go:build (linux || darwin) && (amd64 || arm64) && !noodbc

package odbc

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/ebitengine/purego"
)

func openLibrary(path string) (find func(name string) (uintptr, error), first error) {
	paths := []string{"libodbc.so.2"}
	if path != "" {
		paths = []string{path}
	} else if runtime.GOOS == "darwin" {
		paths = []string{"libodbc.2.dylib", "/opt/homebrew/lib/libodbc.2.dylib", "/usr/local/lib/libodbc.2.dylib"}
	}
	for _, path := range paths {
		library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if first = cmp.Or(first, err); err == nil {
			return func(name string) (uintptr, error) { return purego.Dlsym(library, name) }, nil
		}
	}
	return nil, fmt.Errorf("cannot load the ODBC driver manager (%w); install unixODBC, or put its library's path in %s", first, LibraryVariable)
}

//go:uintptrescapes
func (f function) call(args ...uintptr) outcome {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return outcome(result)
}

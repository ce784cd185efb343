//go:build unix

package cli

import "syscall"

// detached keeps a process from the signals of its starter's terminal and process group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

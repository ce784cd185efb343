//go:build unix

package deliver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// warden ends each command's process group with the run, even if this process is killed.
//
// A group is led by a shell that waits for its input to close, which only this process holds open, and then kills the group.
// So the group's number is never free for another to take, and no moment is unguarded.
type warden struct {
	mu      sync.Mutex
	leaders []*leader // of the groups in which something may still be running
}

type leader struct {
	shell *exec.Cmd
	input io.Closer
}

func newWarden() (*warden, error) { return &warden{}, nil }

func newLeader() (l *leader, err error) {
	l = &leader{shell: exec.CommandContext(context.Background(), "/bin/sh", "-c", `trap "" TERM; read -r _; kill -s KILL 0`)}
	l.shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if l.input, err = l.shell.StdinPipe(); err == nil {
		err = l.shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start /bin/sh: %w", err)
	}
	return l, nil
}

func (l *leader) end() {
	_ = syscall.Kill(-l.shell.Process.Pid, syscall.SIGKILL)
	_ = l.shell.Wait() // it was killed
}

// mostLeaders keeps a long loop from leaving a shell for each turn. The first commands' groups stay, since they may have started a service.
const mostLeaders = 64

func (w *warden) run(cmd *exec.Cmd) error {
	l, err := newLeader()
	if err != nil {
		return err
	}
	group := l.shell.Process.Pid
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGTERM) }
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil || len(w.leaders) == mostLeaders {
		l.end()
	} else {
		w.leaders = append(w.leaders, l)
	}
	return err
}

func (w *warden) close() {
	for _, l := range w.leaders {
		l.end()
	}
}

// Package temporal runs a real Temporal server on loopback, for the tests and the benchmark.
package temporal

import (
	"bufio"
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

// Variable names the program, as .ci/servers has installed it.
const Variable = "PARTITA_TEST_TEMPORAL"

// Server keeps its address and its database from one start to the next.
type Server struct {
	Address string
	folder  string
	process *exec.Cmd
}

// New returns a started one, whose database is in a folder.
func New(ctx context.Context, folder string) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr().String(), folder: folder}
	return s, errors.Join(listener.Close(), s.Start(ctx))
}

// Command returns one of Temporal's own, not yet started.
func Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, os.Getenv(Variable), args...)
	command.Env = append(os.Environ(), "TEMPORAL_VERSION_CHECK_DISABLED=1")
	return command
}

// Start returns once it serves.
func (s *Server) Start(ctx context.Context) error {
	host, port, _ := net.SplitHostPort(s.Address)
	s.process = Command(ctx, "server", "start-dev", "--ip", host, "--port", port, "--headless", "--db-filename", filepath.Join(s.folder, "temporal.db"),
		"--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF", "--dynamic-config-value", "frontend.enableServerVersionCheck=false",
		// This server has one shard where a real one has hundreds, and each hands out work only 20 times a second.
		"--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000")
	out, err := s.process.StdoutPipe()
	if err == nil {
		err = s.process.Start()
	}
	if err == nil && !bufio.NewScanner(out).Scan() { // it says nothing until it serves
		err = errors.New("the Temporal server did not start")
	}
	return err
}

// Kill gives it no chance to tidy up.
func (s *Server) Kill() { _, _ = s.process.Process.Kill(), s.process.Wait() }

// Package redisserver runs redis-server or valkey-server as a child process
// that listens on loopback and keeps its data in an append-only file.
package redisserver

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

var errNotInstalled = errors.New(`found neither redis-server nor valkey-server on PATH; install one:
  Debian, Ubuntu: sudo apt-get install redis-server
  macOS:          brew install redis
  conda:          conda install -c conda-forge redis-server`)

var errPortTaken = errors.New("the port is in use")

// portTries bounds how often a free port may be lost to another process
// between choosing it and binding it.
const portTries = 5

// Find returns the path of the server program, or says how to install it.
func Find() (string, error) {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errNotInstalled
}

// Server is one run of the server process.
type Server struct {
	// Repaired says that Start cut a torn write off the append-only file.
	Repaired bool

	config  Config
	process *os.Process
	log     *startupLog
	exited  chan struct{}
	exitErr error // set before exited closes
}

// Start runs a server and returns once it has loaded its data and accepts
// commands. It mends an append-only file that a crash has torn. ctx bounds only
// that wait. On Linux the server dies with this process.
func Start(ctx context.Context, config Config) (*Server, error) {
	if config.Program == "" {
		var err error
		if config.Program, err = Find(); err != nil {
			return nil, err
		}
	}
	if config.Dir == "" {
		return nil, errors.New("start Redis: no data directory was given")
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("start Redis: %w", err)
	}
	for try, repaired := 1, false; ; try++ {
		server, err := launch(ctx, config)
		if errors.Is(err, errTorn) {
			if err = repair(ctx, config); err == nil {
				repaired = true
				server, err = launch(ctx, config)
			}
		}
		if err == nil {
			server.Repaired = repaired
			return server, nil
		}
		if config.Port != 0 || try == portTries || !errors.Is(err, errPortTaken) {
			return nil, fmt.Errorf("start %s: %w", config.Program, err)
		}
	}
}

func launch(ctx context.Context, config Config) (*Server, error) {
	config, err := config.withPort(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, log: newStartupLog(), exited: make(chan struct{})}
	cmd, err := config.command()
	if err != nil {
		return nil, err
	}
	cmd.Dir = config.Dir
	cmd.Stdout, cmd.Stderr = s.log, s.log
	cmd.SysProcAttr = childAttributes()
	release, err := lockDir(ctx, cmd)
	if err != nil {
		return nil, err
	}
	defer release()

	started := make(chan error)
	go s.supervise(cmd, started)
	if err := <-started; err != nil {
		return nil, err
	}
	return s, s.awaitReady(ctx)
}

// supervise holds its thread for the child's life, because Linux sends the
// parent-death signal when the thread that forked ends, not the process.
func (s *Server) supervise(cmd *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cmd.Start()
	s.process = cmd.Process
	started <- err
	if err == nil {
		s.exitErr = cmd.Wait()
		close(s.exited)
	}
}

// awaitReady trusts the child's log and not a PING, which another program that
// holds the port could answer.
func (s *Server) awaitReady(ctx context.Context) error {
	select {
	case <-s.log.ready:
		return nil
	case <-ctx.Done():
		s.Kill()
		return ctx.Err()
	case <-s.exited:
		if strings.Contains(s.log.tail(), "already in use") {
			return fmt.Errorf("%s: %w", s.Addr(), errPortTaken)
		}
		if strings.Contains(s.log.tail(), tornLine) {
			return fmt.Errorf("%w:\n%s", errTorn, s.log.tail())
		}
		return fmt.Errorf("it exited before it was ready:\n%s", s.log.tail())
	}
}

// Port returns the port that the server listens on.
func (s *Server) Port() int { return s.config.Port }

// Addr returns the server's host:port.
func (s *Server) Addr() string { return s.config.addr() }

// URL returns the server's redis:// URL, which holds the password if there is one.
func (s *Server) URL() string {
	u := url.URL{Scheme: "redis", Host: s.Addr()}
	if s.config.Password != "" {
		u.User = url.UserPassword("default", s.config.Password) // redis-cli needs the name
	}
	return u.String()
}

// Exited is closed when the process has ended, for whatever reason.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// Stop asks the server to flush its data and exit, and kills it if ctx ends
// first. It returns an error unless the exit was clean.
func (s *Server) Stop(ctx context.Context) error {
	if err := terminate(s.process); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("stop Redis: %w", err)
	}
	select {
	case <-s.exited:
	case <-ctx.Done():
		s.Kill()
		return fmt.Errorf("stop Redis: killed it: %w", ctx.Err())
	}
	if s.exitErr != nil {
		return fmt.Errorf("stop Redis: %w:\n%s", s.exitErr, s.log.tail())
	}
	return nil
}

// Kill ends the server as a crash would, and waits until it is gone.
func (s *Server) Kill() {
	_ = s.process.Kill() // fails only if it has ended already
	<-s.exited
}

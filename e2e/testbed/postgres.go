package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"guardrails/internal/safefile"
)

// Postgres is a scratch PostgreSQL on loopback.
type Postgres struct {
	Version string

	bin, dir, port string
	asUser         []string
	server         *exec.Cmd
	databases      atomic.Int64
}

// postgresBin looks on PATH, and then where Debian installs it.
func postgresBin() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(safefile.Resolve(initdb)), nil
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	return "", errors.New("PostgreSQL is not installed: initdb is not on PATH\nhint: install it as .ci/run does, or with apt-get install postgresql")
}

// StartPostgres runs a new server with PostgreSQL's default settings, but for those given as NAME=VALUE.
func StartPostgres(settings ...string) (p *Postgres, err error) {
	p = &Postgres{}
	if p.bin, err = postgresBin(); err != nil {
		return nil, err
	}
	// Not in TMPDIR, which may be closed to the user that it runs as.
	if p.dir, err = os.MkdirTemp("/tmp", "guardrails-postgres-"); err != nil {
		return nil, err
	}
	if err := p.start(settings); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	argv := slices.Concat(p.asUser, []string{filepath.Join(p.bin, program)}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "PGHOST=127.0.0.1", "PGPORT=" + p.port, "PGUSER=guardian"}
	return cmd
}

func (p *Postgres) start(settings []string) error {
	if os.Geteuid() == 0 { // which PostgreSQL refuses
		const nobody = 65534
		p.asUser = []string{"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups"}
		if err := os.Chown(p.dir, nobody, nobody); err != nil {
			return err
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	p.port = strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	defer func() { _ = free.Close() }()
	if _, err := Run(p.command("initdb", "--pgdata=data", "--username=guardian", "--auth=trust", "--encoding=UTF8", "--no-sync")); err != nil {
		return err
	}
	args := []string{"-D", "data", "-h", "127.0.0.1", "-k", p.dir}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(p.dir, "log"))
	if err := errors.Join(err, free.Close()); err != nil {
		return err
	}
	server := p.command("postgres", args...)
	server.Stderr = log
	if err := errors.Join(server.Start(), log.Close()); err != nil {
		return err
	}
	p.server = server
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if version, err := Run(p.command("psql", "-XAtc", "SHOW server_version", "postgres")); err == nil {
			p.Version, _, _ = strings.Cut(version, " ")
			return nil
		}
	}
	said, _ := os.ReadFile(log.Name())
	return fmt.Errorf("PostgreSQL did not start:\n%s", said)
}

// NewDatabase returns the address of an empty one.
func (p *Postgres) NewDatabase() (string, error) {
	name := fmt.Sprint("db", p.databases.Add(1))
	_, err := Run(p.command("createdb", name))
	return "postgres://guardian@127.0.0.1:" + p.port + "/" + name + "?sslmode=disable", err
}

// Stop ends the server and deletes its data.
func (p *Postgres) Stop() (err error) {
	if p.server != nil {
		err = errors.Join(p.server.Process.Signal(os.Interrupt), p.server.Wait())
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}

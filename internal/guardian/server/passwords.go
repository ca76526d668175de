package server

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"time"

	"github.com/alexedwards/argon2id"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"
)

// These are OWASP's parameters for argon2id. A hash carries its own, so they can be raised.
const (
	hashMemoryKiB = 19 << 10
	hashPasses    = 2
	maxHashWait   = 10 * time.Second
)

// passwords lets only a few hashes run at once, so that a crowd of logins cannot exhaust the memory or every core.
type passwords struct{ turns *semaphore.Weighted }

func newPasswords() passwords {
	return passwords{semaphore.NewWeighted(int64(min(max(runtime.GOMAXPROCS(0)/2, 1), 8)))}
}

func (p passwords) inTurn(ctx context.Context, work func() error) error {
	ctx, cancel := context.WithTimeout(ctx, maxHashWait)
	defer cancel()
	if p.turns.Acquire(ctx, 1) != nil {
		return problem(http.StatusServiceUnavailable, "busy", "too many people are logging in", "try again")
	}
	defer p.turns.Release(1)
	return work()
}

func (p passwords) hash(ctx context.Context, password string) (hash string, err error) {
	err = p.inTurn(ctx, func() error {
		hash, err = argon2id.CreateHash(norm.NFC.String(password),
			&argon2id.Params{Memory: hashMemoryKiB, Iterations: hashPasses, Parallelism: 1, SaltLength: 16, KeyLength: 32})
		return err
	})
	return hash, err
}

// match takes as long with no hash, for an account that does not exist.
func (p passwords) match(ctx context.Context, password, hash string) (matches bool, err error) {
	if hash == "" {
		hash = fmt.Sprintf("$argon2id$v=19$m=%d,t=%d,p=1$%s$%s", hashMemoryKiB, hashPasses, strings.Repeat("A", 22), strings.Repeat("A", 43))
	}
	err = p.inTurn(ctx, func() error {
		matches, err = argon2id.ComparePasswordAndHash(norm.NFC.String(password), hash)
		return err
	})
	return matches, err
}

//go:build unix

package console_test

import (
	"os"
	"os/signal"
	"syscall"
	"testing"

	"guardrails/internal/console"

	"github.com/stretchr/testify/require"
)

func TestAHangUpEndsACommandUnlessItRunsUnderNohup(t *testing.T) {
	heard := make(chan os.Signal, 1)
	signal.Notify(heard, syscall.SIGHUP) // in case these tests run under nohup
	ctx, release := console.Interruptible(t.Context())
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
	<-ctx.Done()
	release()

	signal.Ignore(syscall.SIGHUP)
	_, release = console.Interruptible(t.Context())
	defer release()
	require.True(t, signal.Ignored(syscall.SIGHUP))
}

// Package planted has one bug a function. A want comment names the checks that find it.
package planted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"example.com/planted/helper"
)

func WrongVerb(name string) { fmt.Printf("%d\n", name) } // want printf SA5009

func WrapperElsewhere() { helper.Logf("%d", "one") } // want printf

func notef(format string, args ...any) { log.Printf(format, args...) }

func WrapperHere() { notef("%s and %s", "one") } // want printf

type counter struct {
	mu sync.Mutex
	n  int64
}

func (c counter) Read() int64 { return c.n } // want copylocks

func LostCancel(ctx context.Context, early bool) error {
	ctx, cancel := context.WithCancel(ctx) // want lostcancel
	if early {
		return ctx.Err() // want lostcancel
	}
	cancel()
	return nil
}

// CancelAfterExit is no bug, since neither call returns.
func CancelAfterExit(ctx context.Context, how int) {
	ctx, cancel := context.WithCancel(ctx)
	switch how {
	case 0:
		log.Fatal(ctx)
	case 1:
		helper.Die()
	default:
		cancel()
	}
}

func AtomicOverwritten(c *counter) { c.n = atomic.AddInt64(&c.n, 1) } // want atomic

func AlwaysTrue(n int) bool { return n != 1 || n != 2 } // want bools

func Unkeyed() helper.Point { return helper.Point{1, 2} } // want composites

func AsValue(err error) bool {
	var target *helper.Failure
	return errors.As(err, target) // want errorsas
}

func TimedTooEarly() {
	start := time.Now()
	defer log.Println(time.Since(start)) // want defers
}

func ShiftedOut(n int8) int8 { return n << 9 } // want shift SA9006

func NumberAsString(n int) string { return string(n) } // want stringintconv

type Tagged struct {
	A int `json:"a"`
	B int `json:"a"` // want structtag
}

func SwappedDate(t time.Time) string { return t.Format("2006-02-01") } // want timeformat

func UnmarshalValue(data []byte) error {
	var into Tagged
	return json.Unmarshal(data, into) // want unmarshal SA1014
}

func Unreachable() int {
	return 1
	panic("never") // want unreachable
}

func UnbufferedSignals() {
	signals := make(chan os.Signal)
	signal.Notify(signals, os.Interrupt) // want sigchanyzer SA1017
	<-signals
}

func AddInside(group *sync.WaitGroup) {
	go func() {
		group.Add(1) // want waitgroup SA2000
		defer group.Done()
	}()
}

func Inlinable() int { return helper.Doubled(2) }

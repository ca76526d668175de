package planted

import "testing"

var Notef = notef

func stop(t *testing.T) { t.Fatal("stop") }

func TestFatalInGoroutine(t *testing.T) {
	go stop(t) // want testinggoroutine SA2002
}

func TestWrongCount(t *testing.T) { t.Errorf("%d %d", 1) } // want printf

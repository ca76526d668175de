package cart

import "testing"

func TestReceipt(t *testing.T) {
	if got := Receipt(250, 3); got != "total 7.50" {
		t.Errorf("got %q", got)
	}
}

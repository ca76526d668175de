package planted_test

import (
	"testing"

	"example.com/planted"
)

func TestUnchecked(*testing.T) {
	planted.Notef("fine")
	planted.Capitalised() // want errcheck SA4017
}

func ExampleMissing() {} // want tests

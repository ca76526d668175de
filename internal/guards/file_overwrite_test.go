package guards

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALineIsKeptWhateverItsPlaceAndIndent(t *testing.T) {
	kept, all := keptLines("one\n\ntwo\nthree\n", "  three\r\nnew\none")
	assert.Equal(t, 2, kept)
	assert.Equal(t, 3, all)
}

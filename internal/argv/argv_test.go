package argv

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParse(t *testing.T) {
	spec := Spec{Valued: "-m --message", Attached: "-i", Long: "--force --force-with-lease --hard"}
	for _, c := range []struct {
		spec       Spec
		args, want string
	}{
		{spec, "-am -n x", "{[{-a } {-m -n}] [x] -1}"},
		{spec, "-mhi -i.bak -i -", "{[{-m hi} {-i .bak} {-i }] [-] -1}"},
		{spec, "--har --force --force-w --mess a --other=b", "{[{--hard } {--force } {--force-with-lease } {--message a} {--other b}] [] -1}"},
		{spec, "a -- -b", "{[] [a -b] 1}"},
		{spec, "-m", "{[{-m }] [] -1}"},
		{Spec{InOrder: true}, "-x rm -r", "{[{-x }] [rm -r] -1}"},
		{Spec{Whole: true, Valued: "-out"}, "-auto-approve -out f", "{[{-auto-approve } {-out f}] [] -1}"},
	} {
		assert.Equal(t, c.want, fmt.Sprint(Parse(strings.Fields(c.args), c.spec)), c.args)
	}
}

func TestQueries(t *testing.T) {
	args := Parse(strings.Fields("-e a x --expr b y"), Spec{Valued: "-e --expr"})
	assert.True(t, args.Has("-z", "-e"))
	assert.Equal(t, []string{"a", "b"}, args.Values("-e", "--expr"))
	assert.Equal(t, []string{"b", "", "y", ""}, []string{args.Value("-e", "--expr"), args.Value("-z"), args.Operand(1), args.Operand(2)})
	assert.Empty(t, args.From(5))
}

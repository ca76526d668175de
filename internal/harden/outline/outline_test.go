package outline

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const source = `package p

import (
	_ "image/png"
	"gopkg.in/yaml.v3"
	"example.com/other/v2"
)

var ready = prepare()

func prepare() bool { return true }

type Box struct{}

func (b *Box) open() int  { return other.Count }
func (Box) Exported()     {}
func (Box) String() string { return "" }
func (Box) unused()       {}

func Use(b Box) { b.open() }

func ParseText(text string) { yaml.Unmarshal(nil, text) }

func ExampleUse() {
	// Output: one
}
`

func read(t *testing.T, text string) *Package {
	t.Helper()
	p := New()
	require.NoError(t, p.Add("p.go", []byte(text)))
	return p
}

func nowhere(string) *Package { return nil }

func names(r Reach) (found []string) {
	for d := range r.Declarations {
		found = append(found, d.Name)
	}
	return found
}

func TestReach(t *testing.T) {
	p := read(t, source)
	assert.ElementsMatch(t, []string{"Use", "Box", "Box.open", "Box.String"}, names(p.Named("Use")[0].Calls(nowhere)))
	inputs := p.Inputs(nowhere, "Use")
	assert.ElementsMatch(t, []string{"Use", "Box", "Box.open", "Box.String", "Box.Exported", "ready", "prepare"}, names(inputs))
	assert.Equal(t, map[string]bool{"image/png": true, "example.com/other/v2": true}, inputs.Imports)
	assert.True(t, p.Named("ParseText")[0].ParsesInput)
	assert.False(t, p.Named("Use")[0].ParsesInput)
	assert.False(t, read(t, "package p; func MustParse(string) {}").Declarations[0].ParsesInput)
}

func TestAFingerprintChangesOnlyWithWhatIsReached(t *testing.T) {
	fingerprint := func(text string) string {
		return read(t, text).Inputs(nowhere, "Use", "ExampleUse").Fingerprint(strings.ToUpper)
	}
	for edit, changes := range map[[2]string]bool{
		{"{ b.open() }", "{\n\t// why\n\tb.open()\n}"}: false,
		{"\n", "\r\n"}:                  false,
		{"nil, text", "text, nil"}:      false,
		{"other.Count", "other.Size"}:   true,
		{"return true", "return false"}: true,
		{"Output: one", "Output: two"}:  true,
	} {
		assert.Equal(t, changes, fingerprint(source) != fingerprint(strings.ReplaceAll(source, edit[0], edit[1])), edit)
	}
}

func TestASeparatorCountsUnlessALineBreakBroughtIt(t *testing.T) {
	hash := func(body string) string { return read(t, "package p; func f() {"+body+"}").Declarations[0].Hash }
	assert.Equal(t, hash("g(a, -b); h()"), hash("\ng(\na,\n-b,\n)\nh()\n"))
	assert.NotEqual(t, hash("g(a, -b)"), hash("g(a - b)"))
	assert.NotEqual(t, hash("for ; ; g() {}"), hash("for ; g(); {}"))
}

func FuzzAdd(f *testing.F) {
	for _, seed := range []string{source, "", "package p; func (", "package p; func () x(", "package p; type", "package p; var ("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := New()
		_ = p.Add("p.go", []byte(text))
		for _, d := range p.Declarations {
			assert.True(t, d.Calls(nowhere).Declarations[d])
		}
	})
}

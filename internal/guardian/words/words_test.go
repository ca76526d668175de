package words

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSearchable(t *testing.T) {
	for text, want := range map[string]string{
		"Migração, MIGRAÇÃO e migrac\u0327a\u0303o": "migracao migracao e migracao",
		"a_b/c.d::E":         "a b c d e",
		"IpSpoofError!":      "ipspooferror ip spoof error",
		"Straße ΟΔΌΣ οδός ﬁ": "strasse οδοσ οδοσ fi",
		"用Goでデータ":            "用 go で デ ー タ",
	} {
		assert.Equal(t, want, Searchable(text))
	}
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ text, terms, literals string }{
		{"How do we run the Migrations?", "run|migrations", ""},
		{"como é que fazemos a migração", "fazemos|migracao", ""},
		{"what is lib/a_b.rake?", "lib a b rake|lib|b|rake", "lib/a_b.rake"},
		{"A::B", "a b|b", "a::b"},
		{"third-party SRE k8s fooBar", "third party|third|party|sre|k8s|foobar", "sre|k8s|foobar"},
		{`"to be  done" NOT x* (y OR z^`, "to be done|done|x|y|z", "to be done"},
		{"--force #ops .env", "force|ops|env", "--force|#ops|.env"},
		{"to be", "to|be", ""},
		{"数据库Go，猫", "数 据|据 库|go|猫", ""},
		{`" * - .`, "", ""},
	} {
		q := Parse(c.text)
		assert.Equal(t, c.terms, strings.Join(q.Terms, "|"), c.text)
		assert.Equal(t, c.literals, strings.Join(q.Literals, "|"), c.text)
	}
}

func TestMatchesOtherFormsOfAWord(t *testing.T) {
	matches, count := Parse("deploying policies cat").Matches("We deployed a policy to concatenate")
	assert.Equal(t, []bool{true, true, false}, matches)
	assert.Equal(t, 2, count)
	assert.Greater(t, Rarity(1, 10), Rarity(10, 10))
	assert.Positive(t, Rarity(10, 10))
}

func FuzzNoTermHoldsAnOperator(f *testing.F) {
	f.Add("a\"b NEAR(c, 2) col:\x00 ＂x＂ \xff ´ .é")
	f.Fuzz(func(t *testing.T, text string) {
		q := Parse(text)
		assert.LessOrEqual(t, len(q.Terms), maxTerms)
		for _, term := range q.Terms {
			assert.NotEmpty(t, term)
			assert.False(t, strings.ContainsAny(term, "\"\x00*"), term)
		}
	})
}

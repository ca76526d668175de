package page

import (
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDateSpellings(t *testing.T) {
	want := time.Date(2030, 12, 25, 18, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2030-12-25T18:30:00Z", "2030-12-25t18:30z", "2030-12-25 18:30 UTC", "2030-12-25 18:30:00+00:00", "2030-12-25T15:30:00-0300",
		"2030-12-25 15:30 -03", "2030-12-26 00:00 +05:30", "2030-12-25 15:00 -03:30", "2030/12/25 18:30 GMT", "25/12/2030 18:30 UTC", "12/25/2030 6:30 PM UTC",
		"25.12.2030 18:30 UTC", "25-Dec-2030 18:30Z", "Wed, 25 Dec 2030 18:30:00 GMT", "December 25th, 2030 at 6:30pm UTC", "20301225 18:30 UTC",
		"25 de dezembro de 2030 às 15h30 UTC-3", "Wed Dec 25 18:30:00 UTC 2030", "2030-12-25 18:30:00.000 +0000 UTC", "18:30 UTC 2030-12-25",
	} {
		got, err := ParseTime(text, false)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]time.Time{
		"2030-12-25 18:30": time.Date(2030, 12, 25, 18, 30, 0, 0, time.Local),
		"2030-1-5":         time.Date(2030, 1, 5, 23, 59, 59, 0, time.Local),
		"5.1.2030 12:05am": time.Date(2030, 1, 5, 0, 5, 0, 0, time.Local),
		"05/05/2030":       time.Date(2030, 5, 5, 23, 59, 59, 0, time.Local),
	} {
		got, err := ParseTime(text, true)
		assert.NoError(t, err, text)
		assert.Equal(t, want.UTC(), got, text)
	}
	for text, problem := range map[string]string{
		"01/02/2030": "the day or the month first", "2030-02-30": "not a moment", "2030-01-01 25:00": "not a moment",
		"tomorrow": "not a date", "1/2/30": "not a date", "2030-12-25 18:30 EST": "not a date", "2030-12": "not a date",
	} {
		_, err := ParseTime(text, false)
		assert.ErrorContains(t, err, problem, text)
	}
}

func TestFieldsAsPeopleTypeThem(t *testing.T) {
	for _, text := range []string{
		"---\nwork_item: 'a: b'\nscope:\n  - '*.go'\n  - x\n---\nscope: not this\n",
		"\ufeff\r\n---  \r\n\r\nWORK-ITEM: a: b\r\n# a comment\r\nScope:\r\n- *.go # all of them\r\n\r\n- \"x\"\r\n---\r\n",
		"# Claim\n\n- **Work item:** a: b\n- **Scope**:\n  - `*.go`\n  - `x`\n\nSome prose.\n",
		"Work Item : a: b\nscope:\n* *.go\n* x",
	} {
		h := ReadHeader([]byte(text))
		assert.Equal(t, "a: b", h.Required("work_item").Text(), text)
		assert.Equal(t, []string{"*.go", "x"}, h.Field("files scope").Items, text)
		assert.Nil(t, h.Err(), text)
	}
}

func TestProblemsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"---\na: 1\n<<<<<<< HEAD\n---\n": "line 3: it holds the markers of a merge conflict",
		"---\na: 1\n":                    "line 1: its front matter has no closing ---",
		"\na: caf\xe9":                   "line 2: it is not UTF-8 text",
		"a: 1\nA: 2":                     "line 2: a is given twice, here and at line 1",
		"b: 1\na:":                       "line 2: it has no a",
		"":                               "line 1: it has no a",
		`a: "1`:                          "line 1: a quote is not closed",
		"a: [1":                          "line 1: a bracket is not closed",
		"a: -1":                          `line 1: a: "-1" is not a number that it can have`,
	} {
		h := ReadHeader([]byte(text))
		h.Required("a")
		h.Number("a")
		require.NotNil(t, h.Err(), text)
		assert.EqualError(t, h.Err(), want, text)
	}
}

func TestSetKeepsTheRestOfThePage(t *testing.T) {
	h := ReadHeader([]byte("---\r\nSituação: ativo\r\nticket: 7\r\nold: x\r\n---\r\nNotes.\r\n"))
	h.Set("status situacao", "released")
	h.Set("old", nil)
	assert.Equal(t, "---\r\nstatus: released\r\nticket: 7\r\n---\r\nNotes.\r\n", string(h.Bytes()))
}

func TestLabelledSkipsCode(t *testing.T) {
	value, line := Labelled("````\n```\nMode: no\n````\n~~~\nmode: no\n~~~\n| **MODE** | `shared` |\n", "mode")
	assert.Equal(t, "shared", value)
	assert.Equal(t, 8, line)
}

// FuzzTextStaysText also reads its input as a whole page, which must not crash.
func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{
		"a\n---\nstatus: released\n---", "<<<<<<< x\n=======\n>>>>>>> y", "- [x](y) # z", "null", "~", "*a &b !c", " a\r\n\tb\n", "1e3", "\n", "a\n\n b \n#c",
		"2030-01-01", "\x1b[2J\x00", "a\u2028b", "|", "<<", "\ufeff",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ReadHeader([]byte(text)).Time("a status", true)
		_, _ = ParseTime(text, true)
		if !utf8.ValidString(text) {
			return
		}
		h := ReadHeader(nil)
		h.Set("task", text)
		h.Set("status", "active")
		h = ReadHeader(h.Bytes())
		require.Equal(t, text, h.Field("task").Text())
		require.Equal(t, "active", h.Field("status").Text())
		require.Nil(t, h.Err())
	})
}

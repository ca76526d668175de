package source_test

import (
	"go/scanner"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"guardrails/internal/goalposts/source"
)

// FuzzGoCommentsAgreeWithTheCompiler compares the scanner with Go's own, on any text that Go's accepts.
func FuzzGoCommentsAgreeWithTheCompiler(f *testing.F) {
	f.Add("a := \"// no\\\"\" // yes\nb := '\"' /* yes\n*/ + `\n// no\\`")
	f.Add("x / y /*/ still */ '\\'' // end")
	f.Fuzz(func(t *testing.T, text string) {
		file := source.Scan("a.go", []byte(text))
		var official scanner.Scanner
		official.Init(token.NewFileSet().AddFile("", -1, len(file.Text)), []byte(file.Text), nil, scanner.ScanComments)
		var want, got []string
		for _, kind, literal := official.Scan(); kind != token.EOF; _, kind, literal = official.Scan() {
			if kind == token.COMMENT {
				want = append(want, literal)
			}
		}
		for _, comment := range file.Comments {
			got = append(got, file.Text[comment.Start:comment.End])
		}
		if official.ErrorCount == 0 && !strings.Contains(text, "\r") {
			assert.Equal(t, want, got)
		}
	})
}

func TestCodeKeepsOffsets(t *testing.T) {
	file := source.Scan("a.py", []byte("\ufeffx = '''a\r\nb''' # c\r\ny\r\n"))
	assert.Equal(t, "x = \"\"\"\"\"\"\"\"\"    \ny\n", file.Code)
	assert.Equal(t, 3, file.Line(strings.Index(file.Code, "y")))
}

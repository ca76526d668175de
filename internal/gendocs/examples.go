package gendocs

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"guardrails/internal/safefile"
)

// WithExamples adds to a script's commands those that hold the docs to the programs. WORDS are in one block of the page only.
//
//	example PAGE WORDS [OLD NEW]...  type a console block's commands, with those changes, and expect its output
//	shown PAGE WORDS                 the last command's output must hold the block
//	sample PAGE WORDS FILE           save the block
//
// In output, an id, a time or a run of spaces stands for any, "…" for any words, and a line of it for any lines.
func WithExamples(t *testing.T, commands map[string]func(*testscript.TestScript, bool, []string)) map[string]func(*testscript.TestScript, bool, []string) {
	t.Helper()
	blocks, all := Blocks(t), maps.Clone(commands)
	for name, command := range map[string]func(ts *testscript.TestScript, text string, args []string){
		"example": runExample,
		"shown": func(ts *testscript.TestScript, text string, _ []string) {
			expect(ts, ts.ReadFile("stdout"), text, "%s", map[string]string{})
		},
		"sample": saveSample,
	} {
		all[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			found := slices.DeleteFunc(slices.Clone(blocks), func(b Block) bool { return !b.Is(args[0], args[1]) })
			if len(found) != 1 {
				ts.Fatalf("%s has %d blocks with %q", args[0], len(found), args[1])
			}
			command(ts, found[0].Text, args[2:])
		}
	}
	return all
}

func saveSample(ts *testscript.TestScript, text string, args []string) {
	ts.Check(safefile.WriteInTree(ts.MkAbs(args[0]), []byte(text)))
}

func runExample(ts *testscript.TestScript, text string, changes []string) {
	ids := map[string]string{}
	for _, step := range strings.Split("\n"+strings.NewReplacer(changes...).Replace(text), "\n$ ")[1:] {
		command, output, _ := strings.Cut(step, "\n")
		for written, actual := range ids {
			command = strings.ReplaceAll(command, written, actual)
		}
		err := ts.Exec("sh", "-c", "exec 2>&1; "+command)
		if output = strings.TrimSuffix(output, "\n"); output == "" {
			ts.Check(err) // the page leaves out what a step of set-up prints
		} else {
			expect(ts, ts.ReadFile("stdout"), output+"\n", `\A%s\z`, ids)
		}
	}
}

// expect also learns which id each of the page's stands for.
func expect(ts *testscript.TestScript, actual, written, frame string, ids map[string]string) {
	id := regexp.MustCompile(`\b(?:[ch]-\d{8}-\w{7}|p-\w{16}|(?:m|agent|cli)-[0-9a-f]{8,})\b`)
	pattern := id.ReplaceAllLiteralString(regexp.QuoteMeta(written), "("+id.String()+")")
	for _, varies := range [][2]string{
		{`(?m)^ *…\n`, `(?:.*\n)*`},
		{`…`, `.*`},
		{`(\d{4}-\d\d-\d\d )?\d\d:\d\d UTC`, `[-\d :]+ UTC`},
		{`[\d\\.]+ ms`, `[\d.]+ ms`},
		{`  +`, ` +`},
	} {
		pattern = regexp.MustCompile(varies[0]).ReplaceAllLiteralString(pattern, varies[1])
	}
	found := regexp.MustCompile(fmt.Sprintf(frame, pattern)).FindStringSubmatch(actual)
	if found == nil {
		ts.Fatalf("the page has:\n%s\nand the program prints:\n%s", written, actual)
	}
	for i, name := range id.FindAllString(written, -1) {
		ids[name] = found[i+1]
	}
}

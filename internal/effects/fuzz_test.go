package effects

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// fuzz reads every lazy prediction too, and checks what callers rely on.
func fuzz(f *testing.F, call func(dir, text string) Call, seeds ...string) {
	require.NotEmpty(f, seeds)
	for _, seed := range seeds {
		f.Add(seed)
	}
	dir := project(f)
	f.Fuzz(func(t *testing.T, text string) {
		e := Of(call(dir, text), Env{Home: filepath.Join(dir, "home")})
		require.False(t, e.ReadOnly && len(e.Writes)+len(e.Deletes)+len(e.Unresolved) > 0, "read-only, yet it changes files")
		for _, write := range e.Writes {
			require.Equal(t, filepath.Clean(write.Path), write.Path)
			if write.Content != nil {
				write.Content()
			}
		}
		for _, del := range e.Deletes {
			require.True(t, filepath.IsAbs(del.Path), del.Path)
		}
		for _, read := range e.Reads {
			if read.Filter != nil {
				read.Filter("A=b\n\nc")
			}
		}
		for _, run := range e.Runs {
			run.Stdin()
		}
	})
}

func ofKind(kind Kind) func(dir, text string) Call {
	return func(dir, text string) Call { return Call{Kind: kind, Dir: dir, Text: text} }
}

func FuzzShell(f *testing.F) {
	files, err := filepath.Glob("../guards/testdata/harm/*.txt")
	require.NoError(f, err)
	require.NotEmpty(f, files)
	var seeds []string
	for _, file := range files {
		cases, err := os.ReadFile(file)
		require.NoError(f, err)
		for line := range strings.Lines(string(cases)) {
			if command, ok := strings.CutPrefix(line, "stop "); ok {
				seeds = append(seeds, strings.ReplaceAll(command, "⏎", "\n"))
			}
		}
	}
	fuzz(f, ofKind(Shell), seeds...)
}

func FuzzPatch(f *testing.F) {
	fuzz(f, func(dir, text string) Call {
		if strings.HasPrefix(text, "*") {
			return Call{Kind: Patch, Dir: dir, Text: text}
		}
		return Call{Kind: Shell, Dir: dir, Text: "git apply <<'END'\n" + text + "\nEND"}
	},
		"*** Begin Patch\n*** Add File: n\n+a\n*** Update File: a.txt\n*** Move to: c\n@@ one\n-two\n+2\n*** Delete File: b.txt\n*** End Patch",
		"diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n@@ -3,0 +4 @@\n+4\nrename from a\nrename to b",
	)
}

func FuzzPowerShell(f *testing.F) {
	fuzz(f, ofKind(PowerShell),
		`$d = "$HOME\x"; gci src -Recurse | ri -Force; 'a' >> f # c`, "Set-Content -Path f @'\nx\n'@", "iex 'git rm `\n a.txt'; sls x *.txt; cp a b",
	)
}

func FuzzScripts(f *testing.F) {
	fuzz(f, func(dir, text string) Call {
		quoted := " '" + strings.ReplaceAll(text, "'", `'\''`) + "' a.txt;"
		return Call{Kind: Shell, Dir: dir, Text: strings.Join([]string{"python -c", "node -p", "ruby -e", "perl -e", "sed -i", "perl -pi -e", ""}, quoted)}
	},
		"with open(sys.argv[1],'w') as f: f.write(f'{s}'.replace('a','b',1))\n[p.unlink() for p in Path('.').glob('*')]",
		"fs.rmSync(`${process.env.X}/a`, {recursive: true}); execSync('ls')", `open(F, ">", "x"); print <F>; unlink "a" . "b"`,
		`/a/,+2{s/\(x\)[[:alpha:]]/\1&/gI;$!d};2a\ text`,
	)
}

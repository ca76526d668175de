package scope

import (
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guardrails/internal/safefile"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newRoot(t testing.TB) string {
	root := filepath.Join(safefile.Resolve(t.TempDir()), "repo")
	for _, rel := range []string{"Makefile", "conf.d/a", "backend/api.py", "a,b.txt"} {
		require.NoError(t, safefile.WriteInTree(filepath.Join(root, rel), nil))
	}
	require.NoError(t, os.Symlink("backend", root+"/server"))
	require.NoError(t, os.Symlink("..", root+"/up"))
	return root
}

func TestParse(t *testing.T) {
	root := newRoot(t)
	for typed, want := range map[string]string{
		"backend": "backend/**", "backend/": "backend/**", "./backend//api.py": "backend/api.py", `backend\api.py`: "backend/api.py",
		"conf.d": "conf.d/**", "Makefile": "Makefile", "new": "new/**", "new.go": "new.go", ".": "**", "*.go": "*.go", "pkg/*/": "pkg/*/**",
		"server/*.py": "backend/*.py", root + "/backend": "backend/**", "a,b.txt": "a,b.txt", "x/**, {y,z}.go": "x/** {y,z}.go", "x/../y.go": "y.go",
	} {
		set, err := Parse(root, root, []string{typed})
		require.NoError(t, err, typed)
		assert.Equal(t, want, set.String(), typed)
		again, err := Parse(root, root, set)
		require.NoError(t, err)
		assert.Equal(t, set, again, "a stored scope reads back as itself")
	}
	set, err := Parse(root, root+"/backend", []string{"*.py", "../Makefile", "*.py"})
	require.NoError(t, err)
	assert.Equal(t, Set{"backend/*.py", "Makefile"}, set)
}

func TestParseRefuses(t *testing.T) {
	root := newRoot(t)
	for problem, all := range map[string][]string{
		"leads out":    {"..", "../x", "/etc/passwd", "/**", "a/../../x", "*/../../x", "{..,a}/x", "{/etc,a}/x", "up/x", `..\x`, "~/x"},
		"is empty":     {"", " ", "a,"},
		"control":      {"a\nb", "a\x00", "\xff"},
		"exclusion":    {"!a"},
		"longer":       {strings.Repeat("a", 2000)},
		"alternatives": {strings.Repeat("{a,b}", 100)},
		"more than":    {"a/" + strings.Repeat("{a,b}", 8) + ",b/" + strings.Repeat("{a,b}", 8) + ",c/" + strings.Repeat("{a,b}", 8) + ",d/" + strings.Repeat("{a,b}", 8)},
	} {
		for _, typed := range all {
			_, err := Parse(root, root, []string{typed})
			assert.ErrorContains(t, err, problem, "%.40q", typed)
		}
	}
}

func TestOverlap(t *testing.T) {
	for want, pairs := range map[bool][]string{
		true: {
			"backend/** **/*.py", "** a.go", "a* *b", "src/{a,b}/** src/b/x.go", "[a-m]*.go [k-z]x.go", "[!a].go [!b].go", "Docs/** docs/a.md",
			"café/** cafe\u0301/a.md", "v1.2 v1.2/*.md", "app/[id]/** app/[id]/page.tsx", "app/[user-id]/a.ts app/*/a.ts", "{{name}}/** */a",
		},
		false: {
			"*.go *.md", "**/*.go **/*.md", "backend/** backend2/**", "**/*.py main.go", "*.go a/b.go", "[a-f].go [g-z].go", "[!a].go a.go",
			"a/*/c a/c", "app/[id]/** app/[slug]/**", "?.go ab.go",
		},
	} {
		for _, pair := range pairs {
			a, b, _ := strings.Cut(pair, " ")
			assert.Equal(t, want, Set{a}.Overlaps(Set{b}), pair)
			assert.Equal(t, want, Set{b}.Overlaps(Set{a}), pair)
		}
	}
}

func TestCovers(t *testing.T) {
	set := Set{"api/**", "app/[id]/*.tsx", "v1.2", "**/É*.md", "a[/x"}
	for _, rel := range []string{"api/a/b", "API/x", "app/[id]/page.tsx", "v1.2/notes", "e\u0301a.md", "deep/er/éa.md", "a[/x"} {
		assert.True(t, set.Covers(rel), rel)
	}
	for _, rel := range []string{"apis/a", "x/api/a", "app/[slug]/page.tsx", "v1.23", "ea.md"} {
		assert.False(t, set.Covers(rel), rel)
	}
}

// TestOverlapAgreesWithBruteForce tries every path that could be the shortest one in two patterns.
func TestOverlapAgreesWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 2027))
	pick := func(choices string) string {
		all := strings.Fields(choices)
		return all[random.IntN(len(all))]
	}
	// Two names of two parts each meet within two characters, and two paths within four names.
	names := strings.Fields("a b c aa ab ac ba bb bc ca cb cc")
	paths := [][]int{{}} // as positions in names
	for at := 0; len(paths[at]) < 4; at++ {
		for name := range names {
			paths = append(paths, append(slices.Clone(paths[at]), name))
		}
	}
	paths = paths[1:]

	patterns, matched := make([]string, 120), make([]big.Int, 120)
	for i := range patterns {
		var segments []string
		for range 1 + random.IntN(2) {
			segment := pick("a b a b * ? [ab] [!a] [b-c] {a,c}") + strings.TrimPrefix(pick("- - a b * ?"), "-")
			segments = append(segments, strings.Replace(segment, "**", "*", 1))
		}
		for range random.IntN(3) {
			at := random.IntN(len(segments) + 1)
			segments = append(segments[:at:at], append([]string{"**"}, segments[at:]...)...)
		}
		// A plain path stands for what is below it as well, so none is left plain.
		if patterns[i] = strings.Join(segments, "/"); !strings.ContainsAny(patterns[i], "*?") {
			patterns[i] += "/**"
		}
		var fits [][]bool // for each part of the pattern, the names that it matches; nil for **
		for segment := range strings.SplitSeq(patterns[i], "/") {
			fits = append(fits, nil)
			for _, name := range names {
				if segment != "**" {
					fits[len(fits)-1] = append(fits[len(fits)-1], doublestar.MatchUnvalidated(segment, name))
				}
			}
		}
		for at, path := range paths {
			if bruteMatch(fits, path) {
				matched[i].SetBit(&matched[i], at, 1)
			}
		}
		index := NewIndex([]Set{{patterns[i]}})
		for at := 0; at < len(paths); at += 1 + random.IntN(1+at/50) {
			rel := ""
			for _, name := range paths[at] {
				rel = filepath.ToSlash(filepath.Join(rel, names[name]))
			}
			require.Equal(t, matched[i].Bit(at) == 1, len(index.Covering(rel)) > 0, "%s covers %s", patterns[i], rel)
		}
	}
	outcomes := map[bool]int{}
	for i, a := range patterns {
		for j, b := range patterns {
			want := new(big.Int).And(&matched[i], &matched[j]).Sign() > 0
			outcomes[want]++
			require.Equal(t, want, Set{a}.Overlaps(Set{b}), "%s and %s", a, b)
		}
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 3000, "both answers are well tried")
}

func bruteMatch(fits [][]bool, path []int) bool {
	if len(fits) == 0 {
		return len(path) == 0
	}
	if fits[0] == nil {
		return bruteMatch(fits[1:], path) || len(path) > 0 && bruteMatch(fits, path[1:])
	}
	return len(path) > 0 && fits[0][path[0]] && bruteMatch(fits[1:], path[1:])
}

// FuzzScope checks that no scope leaves the repository, and that two which cover one path overlap.
func FuzzScope(f *testing.F) {
	f.Add("backend/**", "**/*.py", "backend/a.py")
	f.Add("{a,b[}/[!x]?", "*/[a-]*", "a/-b")
	root := newRoot(f)
	f.Fuzz(func(t *testing.T, a, b, rel string) {
		sets := make([]Set, 3)
		for i, typed := range []string{a + "*", b + "*", rel} {
			var err error
			if sets[i], err = Parse(root, root, []string{typed}); err != nil {
				return
			}
			for _, pattern := range sets[i] {
				require.True(t, filepath.IsLocal(pattern), pattern)
			}
		}
		if rel = sets[2][0]; len(sets[0])+len(sets[1]) == 2 && sets[0].Covers(rel) && sets[1].Covers(rel) {
			require.True(t, sets[0].Overlaps(sets[1]))
		}
	})
}

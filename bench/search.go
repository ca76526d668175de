package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/e2e/testbed"
	tokenbench "guardrails/internal/guardian/benchmark"
	"guardrails/internal/guardian/encoder"
	"guardrails/internal/guardian/index"
	"guardrails/internal/safefile"
)

var (
	searchPages     = flag.String("pages", "", "a folder of markdown for the search benchmark; the default is 270 generated pages")
	searchQuestions = flag.String("questions", "", "files of questions about those pages, separated by commas, to measure hit@5 on")
)

const (
	qmdMs       = 450 // of CPU for a lexical query on 269 pages, in qmd 2.8.3
	searchQuery = "how can I see the full requests that we exchange with the search backend"
	heldQueries = 20
)

// search times the index on some pages, and on eleven copies of them, which need no more embedding.
func search(r *rig) ([]target, error) {
	pages, err := r.preparePages()
	if err != nil {
		return nil, err
	}
	var sets [][]*benchCase
	// The last is the one on which the questions are asked.
	for _, size := range []struct{ copies, others, cases int }{{11, 0, 5}, {1, 50_000, 3}, {1, 0, 8}} {
		cases, err := r.searchCases(pages, size.copies, size.others)
		if err != nil {
			return nil, err
		}
		cases = cases[:size.cases]
		quick := min(len(cases), 4)
		if err := errors.Join(r.measure(cases[:quick], r.runs/(1+size.copies/2)+1), r.measure(cases[quick:], r.runs/(10*size.copies)+1)); err != nil {
			return nil, err
		}
		printCases(fmt.Sprint(len(pages)*size.copies, " pages, ", size.others, " other files"), cases)
		sets = append(sets, cases)
	}
	large, crowded, small := sets[0], sets[1], sets[2]
	cpuMs := func(c *benchCase) float64 { return slices.Sorted(slices.Values(c.cpu))[len(c.cpu)/2].Seconds() * 1000 }
	targets := []target{
		{"ms of CPU for a lexical query", qmdMs / 20.0, cpuMs(small[0]), false},
		{"the same among 50,000 other files", qmdMs / 20.0, cpuMs(crowded[0]), false},
		{"ms of CPU for a hybrid query, model loaded", qmdMs / 5.0, (cpuMs(small[6]) - cpuMs(small[5])) / heldQueries, false},
		{"ms for a cold hybrid query", 225, small[1].medianMs(), false},
		{"MB for a cold hybrid query", 300, small[1].peakMB, false},
		{"further page of a rebuild with no change, × find's stat", 5, (large[2].medianMs() - small[2].medianMs()) / (large[3].medianMs() - small[3].medianMs()), false},
	}
	for _, i := range []int{0, 1, 4} {
		c := small[i]
		targets = append(targets,
			target{"× time at 11× the pages: " + c.name, 11 * 1.25, large[i].medianMs() / c.medianMs(), false},
			target{"× memory at 11× the pages: " + c.name, 11, large[i].peakMB / c.peakMB, false})
	}
	for file := range strings.FieldsFuncSeq(*searchQuestions, func(r rune) bool { return r == ',' }) {
		if err := r.printQuality(file); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// preparePages builds guardian, downloads the model once, and returns the pages by their paths.
func (r *rig) preparePages() (pages map[string]string, err error) {
	source := encoder.NewSource("")
	if err := source.Download(context.Background(), func(int64, int64) {}); err != nil {
		return nil, err
	}
	model, err := source.Load()
	if err != nil {
		return nil, err
	}
	r.env = append(r.env, "GUARDIAN_MODEL="+model.Dir)
	_, err = testbed.Output(r.home, r.env, filepath.Join(filepath.Dir(r.launcher), "guardian"), "--version")
	if err = errors.Join(err, model.Close()); err != nil || *searchPages == "" {
		return generatedPages(), err
	}
	pages = map[string]string{}
	return pages, fs.WalkDir(os.DirFS(*searchPages), ".", func(rel string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(rel, ".md") {
			pages[rel], err = index.ReadText(filepath.Join(*searchPages, rel))
		}
		return err
	})
}

// generatedPages have about 5 KB and 11 passages each, with words as unevenly common as a language's.
func generatedPages() map[string]string {
	vocabulary := strings.Fields("the we with that can service page team run change see data cluster search requests deploy full alert backend exchange")
	random := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 5000)
	pages := map[string]string{}
	for i := range 270 {
		text := fmt.Sprintf("# Page %d\n", i)
		for section := range 11 {
			text += fmt.Sprintf("\n## Part %d\n\n", section)
			for range 70 {
				if n := int(random.Uint64()); n < len(vocabulary) {
					text += vocabulary[n] + " "
				} else {
					text += fmt.Sprint("w", n, " ")
				}
			}
		}
		pages[fmt.Sprintf("page-%d.md", i)] = text
	}
	return pages
}

func (r *rig) searchCases(pages map[string]string, copies, others int) ([]*benchCase, error) {
	cache, err := testbed.CacheDir("search")
	if err = errors.Join(err, r.newRepo(others), safefile.WriteInTree(filepath.Join(r.repo, "guardian.json"), []byte("{}"))); err != nil {
		return nil, err
	}
	var first string
	for rel, text := range pages {
		for n := range copies {
			first = fmt.Sprintf("wiki/%d/%s", n, rel)
			err = errors.Join(err, safefile.WriteInTree(filepath.Join(r.repo, first), []byte(text)))
		}
	}
	asked := slices.Repeat([]tokenbench.Case{{Question: searchQuery, Expected: []string{first}}}, heldQueries+1)
	for name, cases := range map[string][]tokenbench.Case{"one.json": asked[:1], "many.json": asked} {
		data, _ := json.Marshal(cases) // strings always encode
		err = errors.Join(err, safefile.WriteInTree(filepath.Join(r.home, name), data))
	}
	if err != nil {
		return nil, err
	}
	// The first run embeds for some minutes, and leaves its vectors for the next. A second repository is indexed from nothing.
	_, err = testbed.Output(r.repo, r.env, "sh", "-ec", `git add -A; git commit -qm pages; mkdir .guardian "$PWD.new"
cp -R wiki guardian.json "$PWD.new"; git init -q "$PWD.new"
if [ -f "$1" ]; then cp "$1" "$2"; fi
"$0" index rebuild --semantic
sleep 0.1; "$0" index rebuild --lexical # by now the folders' times can be trusted
if [ "$3" = 1 ] || [ ! -f "$1" ]; then cp "$2" "$1"; fi`, r.guardian(), filepath.Join(cache, "index.db"), index.File, fmt.Sprint(copies))
	repo := r.repo
	run := func(want string, args ...string) process {
		return process{argv: append([]string{r.guardian()}, args...), want: want}
	}
	held := func(file string) process {
		return run("guardian (index)", "benchmark", "--cenarios", "guardian", "--casos", filepath.Join(r.home, file))
	}
	return []*benchCase{
		fixedCase("lexical query", run("wiki/", "index", "search", "--lexical", searchQuery)),
		fixedCase("cold hybrid query", run("wiki/", "index", "search", searchQuery)),
		fixedCase("rebuild, no change", run("(0 new, 0 changed, 0 removed)", "index", "rebuild", "--lexical")),
		fixedCase("a stat of each page by find", process{argv: []string{"find", "wiki", "-size", "+9999"}}),
		{name: "lexical rebuild from nothing", next: func() (process, error) {
			return run(fmt.Sprint(len(pages)*copies, " new"), "--root", repo+".new", "index", "rebuild", "--lexical"), os.RemoveAll(filepath.Join(repo+".new", index.File))
		}},
		fixedCase("1 hybrid query in a process", held("one.json")),
		fixedCase(fmt.Sprint(heldQueries+1, " hybrid queries in a process"), held("many.json")),
		fixedCase("brief", run("## Best passages", "brief", searchQuery)),
	}, err
}

func (r *rig) printQuality(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	cases, err := tokenbench.ParseCases(data)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for _, mode := range []string{"--lexical", "--semantic"} {
		var found, reciprocal float64
		start := time.Now()
		for _, c := range cases {
			var hits []index.Hit
			out, err := testbed.Output(r.repo, r.env, r.guardian(), "index", "search", mode, "--json", "--limit", "10", "--", c.Question)
			if err = errors.Join(err, json.Unmarshal([]byte(out), &hits)); err != nil {
				return err
			}
			if at := slices.IndexFunc(hits, func(h index.Hit) bool { return slices.Contains(c.Expected, strings.TrimPrefix(h.Path, "wiki/0/")) }); at >= 0 {
				if reciprocal += 1 / float64(at+1); at < 5 {
					found++
				}
			}
		}
		count := float64(len(cases))
		fmt.Printf("%s %s: hit@5 %.3f, MRR@10 %.3f, %d questions in %.1f s\n", filepath.Base(file), mode, found/count, reciprocal/count, len(cases), time.Since(start).Seconds())
	}
	return nil
}

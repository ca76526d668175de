package benchmark

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/passage"
)

// routes reads the router's rows and list items, each as a question with the files and folders that it points to.
func (b *Bench) routes() (rows []Case) {
	// A link's address, a wiki link, or a path, bare or in backticks.
	pointer := regexp.MustCompile(`\]\(<([^>]+)>|\]\(([^)\s]+)|\[\[([^\]|#\\]+)|` + "`([^`]+)`" + `|([^\s|\[\]()` + "`" + `]+(?:\.md|/))(?:[\s|]|$)`)
	for _, line := range page.Prose(b.text(b.layout.Router)) {
		if !strings.ContainsAny(line[:min(len(line), 1)], "|-*+") && !strings.Contains(line, " | ") {
			continue
		}
		var row Case
		cells := []string{line}
		if strings.Contains(line, " | ") || line[0] == '|' {
			cells = strings.Split(strings.ReplaceAll(line, `\|`, "#"), "|")
		}
		var labels []string
		for _, cell := range cells {
			before := len(row.Expected)
			for _, match := range pointer.FindAllStringSubmatch(cell, -1) {
				if rel := b.resolve(cmp.Or(match[1:]...)); rel != "" {
					row.Expected = append(row.Expected, rel)
				}
			}
			if labels = append(labels, passage.Plain(cell)); len(row.Expected) == before {
				row.Question = cmp.Or(row.Question, passage.Plain(cell))
			}
		}
		row.Question = cmp.Or(row.Question, strings.TrimSpace(strings.Join(labels, " ")))
		if row.Expected = slices.Compact(row.Expected); len(row.Expected) > 0 && row.Question != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

// resolve finds the file, or the folder with files, that the router means.
func (b *Bench) resolve(target string) string {
	target, _, _ = strings.Cut(target, "#")
	if plain, err := url.PathUnescape(target); err == nil {
		target = plain
	}
	for _, rel := range []string{path.Join(path.Dir(b.layout.Router), target), path.Join(".", target), path.Join(b.layout.Wiki, target+".md")} {
		if target != "" && len(b.below(rel)) > 0 {
			return rel
		}
	}
	return ""
}

// below lists the file at a path, or the files in that folder.
func (b *Bench) below(rel string) []string {
	if _, isFile := slices.BinarySearch(b.files, rel); isFile {
		return []string{rel}
	}
	start, _ := slices.BinarySearch(b.files, rel+"/")
	end, _ := slices.BinarySearch(b.files, rel+"0") // the character after the slash
	return slices.DeleteFunc(slices.Clone(b.files[start:end]), func(file string) bool { return path.Base(file)[0] == '.' })
}

// Derive makes one case of each row of the router.
func (b *Bench) Derive() ([]Case, error) {
	if rows := b.routes(); len(rows) > 0 {
		return rows, nil
	}
	return nil, fmt.Errorf("%s: no row links to a page, so there are no questions\nhint: add rows, or give your own questions with --casos", b.layout.Router)
}

// byRouter reads the router, and then never picks a wrong row or file: the best that a reader of it could do.
func (b *Bench) byRouter(c Case) (lookup, error) {
	found := lookup{shown: b.excerpt(b.layout.Router)}
	var folder string
	for _, row := range b.rows() {
		for _, target := range row.Expected {
			files := b.below(target)
			at := slices.IndexFunc(files, c.answeredBy)
			switch info, err := os.Stat(b.repo.Abs(target)); {
			case at < 0 || err != nil:
			case !info.IsDir():
				return lookup{found.shown, files}, nil
			case folder == "" || layout.Below(target, folder):
				folder, found.files = target, files[at:at+1]
			}
		}
	}
	if folder != "" {
		found.shown += strings.Join(b.below(folder), "\n")
	}
	return found, nil
}

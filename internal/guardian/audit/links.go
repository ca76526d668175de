package audit

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"

	"golang.org/x/text/unicode/norm"
)

const maxPageSize = 8 << 20

// web is the pages and what they link to.
type web struct {
	*auditor
	outlines map[string]*outline // nil for a file that cannot be read
	exists   map[string]bool
	// names maps each way in which a wiki link can name a file to those files.
	names    map[string][]string
	complete bool // names has the whole repository, not only the pages
}

func (a *auditor) read(rel string) (string, error) {
	if _, swapped := a.tree.Overlay[rel]; !swapped {
		if info, err := os.Stat(a.tree.Abs(rel)); err == nil && (!info.Mode().IsRegular() || info.Size() > maxPageSize) {
			return "", errors.New("it is not a plain file of at most 8 MiB")
		}
	}
	data, err := a.tree.ReadFile(rel)
	if err == nil && slices.Contains(data, 0) {
		err = errors.New("it is not UTF-8 text")
	}
	return page.Text(data), err
}

func (a *auditor) checkPages(ctx context.Context, pages []layout.Page) {
	for _, rel := range a.tree.FilesIn(".") {
		if isPlan(rel) && a.ledger.Layout.KindOf(rel) == "" {
			text, _ := a.read(rel) // no page of the protocol, so only its size counts
			for _, finding := range checkText(a.ledger.Layout, layout.Page{Path: rel}, text) {
				a.add(finding)
			}
		}
	}
	outlines, findings := make([]*outline, len(pages)), make([][]Finding, len(pages))
	var workers sync.WaitGroup
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(pages); i = int(next.Add(1)) - 1 {
				outlines[i], findings[i] = a.examine(pages[i])
			}
		})
	}
	workers.Wait()

	w := &web{auditor: a, outlines: map[string]*outline{}, exists: map[string]bool{}, names: map[string][]string{}}
	for i, p := range pages {
		w.outlines[p.Path], w.exists[p.Path] = outlines[i], true
		w.name(p.Path)
		for _, finding := range findings[i] {
			a.add(finding)
		}
	}
	for i, p := range pages {
		if outlines[i] == nil {
			continue
		}
		for _, l := range outlines[i].links {
			if l.wiki {
				w.checkWikiLink(ctx, p.Path, l)
			} else {
				w.checkLink(p.Path, l)
			}
		}
	}
}

func (a *auditor) examine(p layout.Page) (*outline, []Finding) {
	text, err := a.read(p.Path)
	if err != nil {
		return nil, []Finding{{File: p.Path, Severity: Warning, Rule: "unreadable-page", Message: err.Error(), Hint: "save it as UTF-8, split it, or move it elsewhere"}}
	}
	o := outlineOf(text)
	return &o, checkText(a.ledger.Layout, p, text)
}

func (w *web) has(rel string) bool {
	if _, known := w.exists[rel]; !known {
		w.exists[rel] = w.tree.Has(rel) || w.hasFolder(rel)
	}
	return w.exists[rel]
}

func (w *web) broken(from string, l link, rule, problem string) {
	shown := l.target
	if l.wiki {
		shown = "[[" + shown + "]]"
	}
	w.add(Finding{
		File: from, Line: l.line, Severity: Error, Rule: rule, Message: fmt.Sprintf("%.200q: %s", shown, page.OneLine(problem)),
		Hint: "correct the link, or add what it points to", subject: shown,
	})
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func (w *web) checkLink(from string, l link) {
	name, anchor, _ := strings.Cut(l.target, "#")
	name, _, _ = strings.Cut(name, "?")
	if first, _, _ := strings.Cut(name, "/"); strings.Contains(first, ":") || strings.HasPrefix(name, "//") || strings.Contains(name, "{{") {
		return // another site, or a template's variable
	}
	target := from
	if name = strings.ReplaceAll(unescape(name), `\`, "/"); strings.HasPrefix(name, "/") {
		target = path.Clean("./" + name)
	} else if name != "" {
		target = path.Join(path.Dir(from), name)
	}
	if !filepath.IsLocal(target) { // such as ../../issues/1, which the host resolves
		return
	}
	withoutLine := strings.TrimSuffix(strings.TrimRight(target, "0123456789"), ":")
	spellings := []string{target, target + ".md", norm.NFC.String(target), norm.NFD.String(target)}
	if strings.HasPrefix(target, withoutLine+":") {
		spellings = append(spellings, withoutLine)
	}
	if at := slices.IndexFunc(spellings, w.has); at < 0 {
		w.broken(from, l, "broken-link", "there is no "+target)
	} else if !w.hasAnchor(spellings[at], page.Fold(unescape(anchor))) {
		w.broken(from, l, "broken-anchor", spellings[at]+" has no such heading")
	}
}

func (w *web) hasAnchor(rel, anchor string) bool {
	anchor = strings.TrimPrefix(anchor, "user-content-")
	if lines := strings.Trim(anchor, "l0123456789-"); anchor == "" || anchor == "top" || !layout.IsMarkdown(rel) || lines == "" && anchor[0] == 'l' && len(anchor) > 1 {
		return true
	}
	o, read := w.outlines[rel]
	if !read {
		if _, outside := layout.Confine(w.tree.Root, rel); outside == nil {
			o, _ = w.examine(layout.Page{Path: rel})
		}
		w.outlines[rel] = o
	}
	return o == nil || o.anchors[anchor]
}

// wikiName ignores what wikis differ on: letter case, the extension of a page, and a space for a hyphen.
func wikiName(name string) string {
	if layout.IsMarkdown(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.ReplaceAll(page.Fold(strings.TrimSpace(name)), " ", "-")
}

// name enters a file under every tail of its path, and under its aliases.
func (w *web) name(rel string) {
	for tail, more := wikiName(rel), true; more; _, tail, more = strings.Cut(tail, "/") {
		w.names[tail] = append(w.names[tail], rel)
	}
	if o := w.outlines[rel]; o != nil {
		for _, alias := range o.aliases {
			w.names[wikiName(alias)] = append(w.names[wikiName(alias)], rel)
		}
	}
}

func (w *web) named(ctx context.Context, name string) []string {
	if len(w.names[name]) == 0 && !w.complete {
		files, _ := w.ledger.Repo.Files(ctx) // if git cannot tell, only pages are found
		for rel := range w.tree.Overlay {
			files = append(files, rel)
		}
		for _, rel := range files {
			w.name(rel)
		}
		w.complete = true
	}
	return w.names[name]
}

func (w *web) checkWikiLink(ctx context.Context, from string, l link) {
	name, anchor, _ := strings.Cut(l.target, "#")
	if page.Key(name) == "toc" || strings.Contains(name, "://") {
		return
	}
	if strings.HasPrefix(name, ".") && strings.Contains(name, "/") {
		name = path.Join(path.Dir(from), name)
	}
	targets := []string{from}
	if name != "" {
		targets = w.named(ctx, wikiName(strings.TrimPrefix(name, "/")))
	}
	// Of [[Page#Section#Subsection]], the last part names the heading.
	if anchor = page.Fold(strings.TrimSpace(anchor[strings.LastIndexByte(anchor, '#')+1:])); !strings.HasPrefix(anchor, "^") {
		anchor = slug(anchor)
	}
	if !slices.ContainsFunc(targets, w.has) {
		w.broken(from, l, "broken-link", "no file has that name")
	} else if !slices.ContainsFunc(targets, func(rel string) bool { return w.has(rel) && w.hasAnchor(rel, anchor) }) {
		w.broken(from, l, "broken-anchor", targets[0]+" has no such heading")
	}
}

package goanalysis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/modules/golang/protocol"

	"golang.org/x/mod/module"
)

// patience is how many bytes of its dependencies' source an edit waits for: about a second's work.
const patience = 1 << 20

// summary is all that the importers of a package need of it.
type summary struct {
	Name   string
	Export []byte
	Facts  facts
	// ID changes with the API or the facts of the package, or of any below it. Most edits leave it as it is.
	ID digest
}

// target is a set of files to be analysed as a package.
type target struct {
	path, dir, goVersion string
	files                []source
	// lint asks for issues. A dependency is analysed for its facts only.
	lint bool
	// importMap has the imports that the standard library redirects to its vendor folder.
	importMap map[string]string
}

// loader gets summaries, from the store or else from source.
type loader struct {
	protocol.CheckRequest
	world
	store     store
	toolchain string
	worldKey  digest
	listings  map[string]listing
	// summaries has nil for a package whose imports are being loaded.
	summaries map[string]*summary
	// tested is the package whose external tests are being analysed.
	tested string
	spent  int
}

func newLoader(request protocol.CheckRequest) (*loader, error) {
	request.GoVersion = languageVersion(request.GoVersion)
	l := &loader{
		CheckRequest: request, store: newStore(request.CacheDir),
		listings: map[string]listing{}, summaries: map[string]*summary{"unsafe": {Name: "unsafe"}},
	}
	return l, l.openWorld()
}

func (l *loader) spend(size int) error {
	if l.spent += size; l.spent > patience && !l.Patient {
		return errCold
	}
	return nil
}

// importsOf returns the summaries for a target's imports, by the path as it is written.
func (l *loader) importsOf(t target, paths []string) (map[string]*summary, error) {
	var unknown []string
	for _, written := range paths {
		path := cmp.Or(t.importMap[written], written)
		if module.CheckImportPath(path) != nil { // go list would take it for a pattern
			return nil, fmt.Errorf("%q is no import path", path)
		}
		if _, known := l.Places[path]; !known && l.summaries[path] == nil {
			unknown = append(unknown, path)
		}
	}
	if len(unknown) > 0 {
		if err := l.discover(unknown); err != nil {
			return nil, err
		}
	}
	imports := map[string]*summary{}
	for _, written := range paths {
		found, err := l.summaryFor(cmp.Or(t.importMap[written], written))
		if err != nil {
			return nil, err
		}
		// The go command has the words for these errors.
		if t.lint && written != l.tested && (found.Name == "main" || !mayImport(t.path, written)) {
			return nil, fmt.Errorf("%s may not import %s", t.path, written)
		}
		imports[written] = found
	}
	return imports, nil
}

func mayImport(importer, path string) bool {
	at := strings.LastIndex("/"+path+"/", "/internal/")
	return at < 0 || at > 0 && strings.HasPrefix(strings.TrimSuffix(importer, "_test")+"/", path[:at])
}

func (l *loader) summaryFor(path string) (*summary, error) {
	if found, begun := l.summaries[path]; found != nil {
		return found, nil
	} else if begun {
		return nil, fmt.Errorf("%s imports itself", path)
	}
	at, known := l.Places[path]
	if !known {
		return nil, fmt.Errorf("no package provides %s", path)
	}
	load := l.editable
	if at.Sealed != 0 {
		load = l.sealed
	}
	l.summaries[path] = nil
	found, err := load(target{path: path, dir: at.Dir, goVersion: at.GoVersion})
	if l.summaries[path] = found; err != nil {
		delete(l.summaries, path)
	}
	return found, err
}

func (l *loader) sealed(t target) (*summary, error) {
	key := l.Places[t.path].Sealed
	if stored := new(summary); l.store.load(key, stored) {
		return stored, nil
	}
	var err error
	if _, listed := l.listings[t.path]; !listed {
		if err = l.discover([]string{t.path}); err != nil {
			return nil, err
		}
	}
	pkg := l.listings[t.path]
	if t.importMap = pkg.ImportMap; len(pkg.CgoFiles) > 0 {
		t.files, err = l.throughCgo(t.path)
	} else {
		t.files, err = l.read(pkg.paths())
	}
	if err != nil {
		return nil, err
	}
	imports, err := l.importsOf(t, importPaths(t.files))
	if err != nil {
		return nil, err
	}
	result, err := l.analyse(t, imports, nil, nil)
	if _, broken := errors.AsType[compileErrors](err); broken {
		return nil, fmt.Errorf("%s does not compile", t.path) // which no edit here has caused
	} else if err != nil {
		return nil, err
	}
	result.summary.ID = key
	return &result.summary, l.store.save(key, result.summary)
}

// stamped is the summary of a package that can change, and what tells that it has not.
type stamped struct {
	Stamp, ImportsID digest
	Imports          []string
	Summary          summary
}

// editable is the summary of a package in the user's own folders, or of one that imports such a package.
func (l *loader) editable(t target) (*summary, error) {
	paths, err := l.list(t.dir)
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, isTest)
	stamp, settled := l.stamp(paths)
	slots := l.slots("summary", t)
	for _, slot := range slots {
		if stored := new(stamped); l.store.load(slot, stored) && stored.Stamp == stamp {
			if imports, err := l.importsOf(t, stored.Imports); err != nil || idOf(imports) == stored.ImportsID {
				return &stored.Summary, err
			}
		}
	}
	if t.files, err = l.readBuilt(paths); slices.ContainsFunc(t.files, source.usesCgo) {
		t.files, err = l.throughCgo(t.path)
	}
	if err != nil || len(t.files) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s has no Go files", t.path))
	}
	result, err := l.update(t)
	if err != nil {
		return nil, err
	}
	if settled {
		err = l.store.save(slots[0], stamped{stamp, result.ImportsID, importPaths(t.files), result.Summary})
	}
	return &result.Summary, err
}

// slots are the keys under which a target's latest state may be, the one to write first. A baseline
// and the build for external tests have their own, so that they and the usual state don't push each other out.
func (l *loader) slots(kind string, t target) []digest {
	slots := []digest{keyOf(kind, t.path, t.dir, t.goVersion, t.lint, fmt.Sprint(l.Platform))}
	if t.lint {
		slots[0] += keyOf(l.Settings)
	} else if l.tested != "" {
		slots = slices.Insert(slots, 0, keyOf(l.tested, slots[0]))
	}
	if len(l.Overlay) > 0 {
		slots = slices.Insert(slots, 0, keyOf("baseline", slots[0]))
	}
	return slots
}

func idOf(imports map[string]*summary) (id digest) {
	for path, imported := range imports {
		id += keyOf(path, imported.ID)
	}
	return id
}

package golang

import (
	"bytes"
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// maxInputFiles is where hashing costs more than asking the tool, which has a cache of its own.
const maxInputFiles = 2000

// inputs writes what an analysis of the unit depends on, without starting a process: the tools, the
// settings, and every package that it imports from a folder. go.sum vouches for the rest.
func (u unit) inputs(t tree.Tree, key io.Writer, tools ...toolmgr.Tool) bool {
	if u.module.loose { // its imports come from GOPATH
		return false
	}
	add := func(label string, content []byte) {
		_, _ = fmt.Fprintf(key, "%q %d %s\n", label, len(content), content)
	}
	for _, tool := range tools {
		binary, err := u.env.Tools.Find(tool)
		if err != nil || !identify(binary, add) {
			return false
		}
	}
	settings, _ := os.UserConfigDir()
	goEnv, _ := os.ReadFile(cmp.Or(u.env.Tools.Getenv("GOENV"), filepath.Join(settings, "go", "env")))
	add(fmt.Sprint(u.variant, u.variant.allTags(u.env), u.dirs), goEnv)

	manifests := []string{readLintConfig(t, u.module.dir).path, u.module.work, u.module.work + ".sum", path.Join(u.module.dir, "vendor/modules.txt")}
	for _, dir := range u.module.local {
		manifests = append(manifests, path.Join(dir, "go.mod"), path.Join(dir, "go.sum"))
	}
	for _, file := range slices.Sorted(slices.Values(manifests)) {
		content, _ := t.ReadFile(file)
		add(file, content)
	}
	return u.addPackages(t, add)
}

// identify adds a tool's binary. A script, such as a version manager's shim, says nothing of what it will run.
func identify(binary string, add func(string, []byte)) bool {
	info, err := os.Stat(binary)
	if err != nil {
		return false
	}
	add(fmt.Sprint(binary, info.Size(), info.ModTime().UnixNano()), nil)
	const smallestRealTool = 1 << 20
	return info.Size() >= smallestRealTool
}

func (u unit) addPackages(t tree.Tree, add func(string, []byte)) bool {
	queue, queued, count := slices.Clone(u.dirs), map[string]bool{}, 0
	for _, dir := range queue {
		queued[dir] = true
	}
	for i := 0; i < len(queue); i++ {
		for _, file := range t.FilesIn(queue[i]) {
			if !isSource(file) && path.Ext(file) != ".s" || isTest(file) && i >= len(u.dirs) {
				continue
			}
			content, _ := t.ReadFile(file)
			add(file, content)
			imports := importsOf(content)
			// C headers can lie anywhere.
			if count++; count > maxInputFiles || slices.Contains(imports, "C") {
				return false
			}
			if slices.Contains(imports, "embed") && !addEmbedded(t, queue[i], content, add) {
				return false
			}
			for _, imported := range imports {
				dir, isLocal := u.module.folderOf(imported)
				if !isLocal {
					dir = path.Join(path.Dir(cmp.Or(u.module.work, u.module.dir+"/go.mod")), "vendor", imported)
				}
				if !queued[dir] {
					queued[dir], queue = true, append(queue, dir)
				}
			}
		}
	}
	return true
}

// addEmbedded adds the names that a file's embed patterns match. An analysis needs only that there are some.
func addEmbedded(t tree.Tree, dir string, content []byte, add func(string, []byte)) bool {
	for line := range bytes.Lines(content) {
		patterns, embeds := bytes.CutPrefix(bytes.TrimSpace(line), []byte("//go:embed "))
		if embeds && bytes.ContainsAny(patterns, "\"`") {
			return false
		}
		for glob := range bytes.FieldsSeq(patterns) {
			if embeds {
				matches, _ := filepath.Glob(t.Abs(path.Join(dir, string(bytes.TrimPrefix(glob, []byte("all:"))))))
				add(fmt.Sprint(matches), nil)
			}
		}
	}
	return true
}

func importsOf(content []byte) []string {
	file, _ := parser.ParseFile(token.NewFileSet(), "", content, parser.ImportsOnly|parser.SkipObjectResolution)
	var imports []string
	for _, spec := range file.Imports {
		if imported, err := strconv.Unquote(spec.Path.Value); err == nil {
			imports = append(imports, imported)
		}
	}
	return imports
}

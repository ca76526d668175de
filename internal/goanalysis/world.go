package goanalysis

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/safefile"
)

// world is what the go command has said about a module. It holds for one toolchain, one environment
// and one content of the manifests, so the go command runs again only for an import that is new.
type world struct {
	Platform platform
	Places   map[string]place // by import path
}

// platform decides which files are built.
type platform struct {
	GOOS, GOARCH                     string
	Cgo                              bool
	BuildTags, ToolTags, ReleaseTags []string
}

// place is where an import path leads.
type place struct {
	Dir, GoVersion string
	// Sealed is the summary's key, for a package that cannot change: it and all that it imports are
	// in the standard library or the module cache.
	Sealed digest
}

// listing is a package as go list describes it.
type listing struct {
	ImportPath, Dir            string
	Standard                   bool
	GoFiles, CgoFiles, Imports []string
	ImportMap                  map[string]string
	Error                      *struct{}
	Module                     *struct {
		Version, Dir, GoVersion string
		Replace                 *struct{ Version string }
	}
}

func (l *loader) openWorld() error {
	toolchain, err := l.identifyToolchain()
	if err != nil {
		return err
	}
	settings := slices.DeleteFunc(environment(), func(variable string) bool { return !hasAnyPrefix(variable, "GO CGO_ CC= PATH=") })
	slices.Sort(settings)
	configDir, _ := os.UserConfigDir()
	for _, file := range append([]string{cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go", "env"))}, l.Manifests...) {
		content, _ := os.ReadFile(file)
		settings = append(settings, fmt.Sprint(file, digestOf(content)))
	}
	l.toolchain, l.worldKey = toolchain, keyOf(toolchain, l.ModuleDir, l.Tags, settings)
	if !l.store.load(l.worldKey, &l.world) {
		if l.Platform, err = l.askPlatform(); err != nil {
			return err
		}
		l.Places = map[string]place{"unsafe": {Sealed: 1}}
		if err := l.store.save(l.worldKey, l.world); err != nil {
			return err
		}
	}
	if releases := l.Platform.ReleaseTags; len(releases) > len(build.Default.ReleaseTags) {
		return fmt.Errorf("%s is newer than the Go that built guardrails-go", releases[len(releases)-1])
	}
	return nil
}

// environment is the go command's, without the collector's settings, which are meant for us.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return hasAnyPrefix(variable, "GOGC= GOMEMLIMIT=") })
}

func hasAnyPrefix(text, prefixes string) bool {
	return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// identifyToolchain asks only a version manager's shim, which says nothing of what it will run.
func (l *loader) identifyToolchain() (string, error) {
	root := filepath.Dir(filepath.Dir(safefile.Resolve(l.Go)))
	if version, err := os.ReadFile(filepath.Join(root, "VERSION")); err == nil && bytes.HasPrefix(version, []byte("go1")) {
		return root + string(version), nil
	}
	out, err := l.goCommand("env", "GOROOT", "GOVERSION")
	return string(out), err
}

func (l *loader) askPlatform() (platform, error) {
	const format = `{{with context}}{{.GOOS}};{{.GOARCH}};{{.CgoEnabled}};{{join .BuildTags " "}};{{join .ToolTags " "}};{{join .ReleaseTags " "}}{{end}}`
	out, err := l.goList("-f", format, "unsafe")
	fields := strings.Split(string(out), ";")
	if err != nil || len(fields) != 6 {
		return platform{}, cmp.Or(err, errors.New("go list did not describe the platform"))
	}
	return platform{fields[0], fields[1], fields[2] == "true", strings.Fields(fields[3]), strings.Fields(fields[4]), strings.Fields(fields[5])}, nil
}

func (l *loader) goCommand(args ...string) ([]byte, error) {
	cmd := exec.Command(l.Go, args...)
	cmd.Dir, cmd.Env = l.ModuleDir, environment()
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

func (l *loader) goList(args ...string) ([]byte, error) {
	return l.goCommand(append([]string{"list", "-e", "-buildvcs=false", "-tags=" + strings.Join(l.Tags, ",")}, args...)...)
}

// discover learns where some imports and all of theirs lead. It gives up if too much of that is still to be summarised.
func (l *loader) discover(paths []string) error {
	out, err := l.goList(append([]string{"-deps", "-json=ImportPath,Dir,Standard,GoFiles,CgoFiles,Imports,ImportMap,Error,Module", "--"}, paths...)...)
	if err != nil {
		return err
	}
	var unsummarised []string
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); { // dependencies come first
		var pkg listing
		if err := decoder.Decode(&pkg); err != nil {
			return fmt.Errorf("go list: %w", err)
		}
		if _, seen := l.listings[pkg.ImportPath]; seen || pkg.ImportPath == "unsafe" || len(pkg.GoFiles)+len(pkg.CgoFiles) == 0 {
			continue
		}
		at := place{Dir: pkg.Dir, Sealed: l.seal(pkg)}
		if pkg.Module != nil {
			at.GoVersion = languageVersion(pkg.Module.GoVersion)
		}
		l.Places[pkg.ImportPath], l.listings[pkg.ImportPath] = at, pkg
		if at.Sealed != 0 && !l.store.has(at.Sealed) {
			unsummarised = append(unsummarised, pkg.paths()...)
		}
	}
	if err := l.store.save(l.worldKey, l.world); err != nil {
		return err
	}
	size := 0
	for _, path := range unsummarised {
		if info, err := os.Stat(path); err == nil {
			size += int(info.Size())
		}
	}
	return l.spend(size)
}

// seal returns a key that other modules share, or 0 if the package can change.
func (l *loader) seal(pkg listing) digest {
	module := pkg.Module
	downloaded := module != nil && module.Version != "" && module.Dir != "" && (module.Replace == nil || module.Replace.Version != "") &&
		!strings.Contains(filepath.ToSlash(pkg.Dir), "/vendor/"+pkg.ImportPath)
	if !pkg.Standard && !downloaded || pkg.Error != nil {
		return 0
	}
	key := keyOf(l.toolchain, l.Platform.GOOS, l.Platform.GOARCH, pkg.ImportPath, pkg.paths())
	for _, path := range pkg.Imports {
		if path != "C" && l.Places[path].Sealed == 0 {
			return 0
		}
		key += l.Places[path].Sealed
	}
	return key
}

func (pkg listing) paths() (paths []string) {
	for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
		paths = append(paths, filepath.Join(pkg.Dir, name))
	}
	return paths
}

// languageVersion gives a go.mod without a go line the version that the go command assumes.
func languageVersion(stated string) string {
	return "go" + cmp.Or(strings.TrimPrefix(stated, "go"), "1.16")
}

// throughCgo returns a package's files as cgo rewrites them, which can take as long as compiling its C.
func (l *loader) throughCgo(path string) ([]source, error) {
	if !l.Patient {
		return nil, errCold
	}
	out, err := l.goList("-compiled", "-json=Dir,CompiledGoFiles,Error", "--", path)
	var pkg struct {
		listing
		CompiledGoFiles []string
	}
	if err != nil || json.Unmarshal(out, &pkg) != nil || pkg.Error != nil {
		return nil, fmt.Errorf("cgo failed on %s", path)
	}
	for i, file := range pkg.CompiledGoFiles {
		if !filepath.IsAbs(file) {
			pkg.CompiledGoFiles[i] = filepath.Join(pkg.Dir, file)
		}
	}
	return l.read(pkg.CompiledGoFiles)
}

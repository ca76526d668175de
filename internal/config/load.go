package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
)

// Names of the layers, lowest first.
const (
	LayerDefault = "default"
	LayerPreset  = "preset"
	LayerGlobal  = "global"
	LayerRepo    = "repository"
)

// File is the text of one layer. A file that does not exist has no Data.
type File struct {
	Path string
	Data []byte
}

// GlobalPath is where the user's own config lives.
func GlobalPath(home string, getenv func(string) string) string {
	return filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "guardrails", "config.yaml")
}

// ReadFile reads a layer's file, which need not exist.
func ReadFile(path string) (File, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return File{path, data}, err
}

// Origin is where a value was set.
type Origin struct {
	Layer string `json:"layer"`
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
}

// Loaded is a merged config, with what it takes to explain it.
type Loaded struct {
	Config
	// Sensitive lists the repository's settings that need the user's trust, and Trusted whether they have it.
	Sensitive []Value
	Trusted   bool

	catalog Catalog
	origins map[string][]Origin
}

type layer struct {
	name, file string
	settings   []setting
}

// Check reports what is wrong with a file.
func Check(file File, catalog Catalog) error {
	_, err := parseLayer(file.Path, file.Data, catalog)
	return err
}

// Load merges the layers. trusted is asked about TrustDigest, and only if something needs trust.
func Load(global, repo File, catalog Catalog, trusted func(digest string) bool) (Loaded, error) {
	loaded := Loaded{Config: Default(catalog), catalog: catalog, origins: map[string][]Origin{}}
	globalSettings, globalErr := parseLayer(global.Path, global.Data, catalog)
	repoSettings, repoErr := parseLayer(repo.Path, repo.Data, catalog)
	if err := errors.Join(globalErr, repoErr); err != nil {
		return loaded, err
	}

	harmless, sensitive := splitByTrust(repoSettings, catalog)
	for _, s := range sensitive {
		loaded.Sensitive = append(loaded.Sensitive, Value{s.name(), plain(s.value), []Origin{{LayerRepo, repo.Path, s.line}}})
	}
	if loaded.Trusted = len(sensitive) == 0 || trusted(loaded.TrustDigest()); !loaded.Trusted {
		repoSettings = harmless
	}

	preset := lastValue(slices.Concat(globalSettings, repoSettings), "preset")
	presetSettings, err := parseLayer(preset, []byte(presets[preset]), catalog)
	for _, l := range []layer{
		{LayerPreset, "", presetSettings}, {LayerGlobal, global.Path, globalSettings}, {LayerRepo, repo.Path, repoSettings},
	} {
		loaded.merge(l)
	}
	loaded.trustedWarn = loaded.Trusted || lastValue(globalSettings, "mode") == Warn
	return loaded, err
}

func (l *Loaded) merge(from layer) {
	for _, s := range from.settings {
		apply(reflect.ValueOf(&l.Config).Elem(), s.key, s.value)
		origin := Origin{Layer: from.name}
		if from.file != "" {
			origin.File, origin.Line = from.file, s.line
		}
		if s.value.Kind() != reflect.Slice {
			l.origins[s.name()] = nil
		}
		l.origins[s.name()] = append(l.origins[s.name()], origin)
	}
}

func lastValue(settings []setting, name string) string {
	for _, s := range slices.Backward(settings) {
		if s.name() == name {
			return s.value.String()
		}
	}
	return ""
}

package golang

import (
	"bytes"
	"cmp"
	"go/build"
	"go/build/constraint"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"guardrails/internal/modules"
	"guardrails/internal/tree"
)

// variant is a way to build that takes in a file which the usual build leaves out. The zero value is the usual build.
type variant struct {
	platform string // GOOS/GOARCH
	tags     string // comma-separated, on top of the configured ones
	file     string // a "go:build ignore" program, which is built alone
}

func (v variant) String() string {
	return strings.TrimSpace(v.platform + " " + v.tags + " " + v.file)
}

func (v variant) env() []string {
	if goos, goarch, cross := strings.Cut(v.platform, "/"); cross {
		return []string{"GOOS=" + goos, "GOARCH=" + goarch}
	}
	return nil
}

// platforms are tried in this order for a file that the host does not build.
const platforms = `linux/amd64 darwin/arm64 windows/amd64 linux/arm64 darwin/amd64 windows/arm64 freebsd/amd64
	openbsd/amd64 netbsd/amd64 dragonfly/amd64 solaris/amd64 illumos/amd64 aix/ppc64 plan9/amd64 js/wasm wasip1/wasm
	linux/386 linux/arm linux/riscv64 linux/ppc64le linux/ppc64 linux/s390x linux/loong64 linux/mips linux/mips64 windows/386`

// maxCustomTags bounds the search for a set of tags that satisfies a constraint.
const maxCustomTags = 6

// allTags joins the tags of GOFLAGS, which our own -tags would override, the config and the variant.
func (v variant) allTags(env modules.Env) []string {
	tags := slices.Clone(env.Config.Languages[name].Tags)
	for flag := range strings.FieldsSeq(env.Tools.Getenv("GOFLAGS")) {
		if list, found := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); found {
			tags = append(tags, strings.Split(list, ",")...)
		}
	}
	return append(tags, strings.FieldsFunc(v.tags, func(r rune) bool { return r == ',' })...)
}

// includes reports whether the variant builds a file.
func (v variant) includes(env modules.Env, t tree.Tree, file string) bool {
	if v.file != "" {
		return file == v.file && t.Has(file)
	}
	content, err := t.ReadFile(file)
	if err != nil || !isSource(file) {
		return false
	}
	context := build.Default
	context.GOOS, context.GOARCH = cmp.Or(env.Tools.Getenv("GOOS"), runtime.GOOS), cmp.Or(env.Tools.Getenv("GOARCH"), runtime.GOARCH)
	context.CgoEnabled = env.Tools.Getenv("CGO_ENABLED") != "0"
	if goos, goarch, cross := strings.Cut(v.platform, "/"); cross {
		context.GOOS, context.GOARCH, context.CgoEnabled = goos, goarch, false
	}
	context.BuildTags = v.allTags(env)
	context.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	match, err := context.MatchFile("", path.Base(file))
	return match || err != nil // a broken header is for the compiler to report
}

// variantOf finds the plainest way to build a file.
func variantOf(env modules.Env, t tree.Tree, file string) (found variant, ok bool) {
	if !t.Has(file) || (variant{}).includes(env, t, file) {
		return variant{}, true
	}
	content, _ := t.ReadFile(file)
	tags := customTags(content)
	if slices.Contains(tags, "ignore") {
		return variant{file: file}, !isTest(file) && bytes.Contains(content, []byte("\nfunc main()"))
	}
	// A tools file imports programs, to pin their versions, and is never compiled.
	if slices.Contains(tags, "tools") || len(tags) > maxCustomTags {
		return variant{}, false
	}
	for _, platform := range append([]string{""}, strings.Fields(platforms)...) {
		for subset := range 1 << len(tags) {
			var chosen []string
			for i, tag := range tags {
				if subset&(1<<i) != 0 {
					chosen = append(chosen, tag)
				}
			}
			if found = (variant{platform: platform, tags: strings.Join(chosen, ",")}); found.includes(env, t, file) {
				return found, true
			}
		}
	}
	return variant{}, false
}

// customTags lists the tags in a file's build constraint that only -tags can set.
func customTags(content []byte) (tags []string) {
	known := strings.Fields(strings.ReplaceAll(platforms, "/", " ") + " unix android ios zos hurd mipsle mips64le cgo gc gccgo")
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, "package ") {
			break
		}
		expr, err := constraint.Parse(strings.TrimSpace(line))
		if err != nil {
			continue
		}
		expr.Eval(func(tag string) bool { // Eval visits every tag
			if !slices.Contains(known, tag) && !slices.Contains(tags, tag) && !strings.HasPrefix(tag, "go1") {
				tags = append(tags, tag)
			}
			return false
		})
	}
	return tags
}

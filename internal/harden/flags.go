package harden

import (
	"slices"
	"strings"
)

// testFlags is a rule's flags for go test, sorted by who gets them once the binary is built and run apart.
type testFlags struct {
	build, run []string
	// choosesTests is set if they pick tests, so that we cannot.
	choosesTests bool
}

// The flags of go test, with "=" after those that take a value.
const (
	buildFlags = "a asan asmflags= buildmode= compiler= gccgoflags= gcflags= installsuffix= ldflags= linkshared mod= modcacherw modfile= msan " +
		"p= pgo= pkgdir= race tags= toolexec= trimpath"
	binaryFlags = "count= cpu= fullpath parallel= run= short shuffle= skip="
	// These only change what is reported, or are ours to set.
	droppedFlags = "args bench= benchmem benchtime= blockprofile= buildvcs cover covermode= coverpkg= coverprofile= cpuprofile= failfast " +
		"json memprofile= mutexprofile= outputdir= timeout= trace= v vet= x"
)

// sortFlags takes GOFLAGS too, whose build flags the go command reads for itself.
func sortFlags(goflags string, rule []string) testFlags {
	var sorted testFlags
	sorted.add(strings.Fields(goflags), false)
	sorted.add(rule, true)
	return sorted
}

func (f *testFlags) add(args []string, ours bool) {
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test."), "=")
		in := func(list string) bool {
			names := strings.Fields(list)
			if !strings.HasPrefix(args[i], "-") || !slices.Contains(names, name) && !slices.Contains(names, name+"=") {
				return false
			}
			if !hasValue && slices.Contains(names, name+"=") && i+1 < len(args) {
				i++
				value, hasValue = args[i], true
			}
			// The binary's arguments stay in one piece, as go test passes them.
			if hasValue {
				value = "=" + value
			}
			return true
		}
		switch {
		case in(binaryFlags):
			f.run, f.choosesTests = append(f.run, "-test."+name+value), f.choosesTests || name == "run"
		case !ours, in(droppedFlags):
		case in(buildFlags):
			f.build = append(f.build, "-"+name+value)
		default:
			f.run = append(f.run, args[i])
		}
	}
}

package goanalysis

import (
	"cmp"
	"go/version"
	"slices"

	"guardrails/internal/modules/golang/protocol"

	"github.com/gordonklaus/ineffassign/pkg/ineffassign"
	"github.com/kisielk/errcheck/errcheck"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/appends"
	"golang.org/x/tools/go/analysis/passes/assign"
	"golang.org/x/tools/go/analysis/passes/atomic"
	"golang.org/x/tools/go/analysis/passes/bools"
	"golang.org/x/tools/go/analysis/passes/buildtag"
	"golang.org/x/tools/go/analysis/passes/composite"
	"golang.org/x/tools/go/analysis/passes/copylock"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"
	"golang.org/x/tools/go/analysis/passes/defers"
	"golang.org/x/tools/go/analysis/passes/directive"
	"golang.org/x/tools/go/analysis/passes/errorsas"
	"golang.org/x/tools/go/analysis/passes/hostport"
	"golang.org/x/tools/go/analysis/passes/httpresponse"
	"golang.org/x/tools/go/analysis/passes/ifaceassert"
	"golang.org/x/tools/go/analysis/passes/loopclosure"
	"golang.org/x/tools/go/analysis/passes/lostcancel"
	"golang.org/x/tools/go/analysis/passes/nilfunc"
	"golang.org/x/tools/go/analysis/passes/printf"
	"golang.org/x/tools/go/analysis/passes/shift"
	"golang.org/x/tools/go/analysis/passes/sigchanyzer"
	"golang.org/x/tools/go/analysis/passes/slog"
	"golang.org/x/tools/go/analysis/passes/stdmethods"
	"golang.org/x/tools/go/analysis/passes/stdversion"
	"golang.org/x/tools/go/analysis/passes/stringintconv"
	"golang.org/x/tools/go/analysis/passes/structtag"
	"golang.org/x/tools/go/analysis/passes/testinggoroutine"
	"golang.org/x/tools/go/analysis/passes/tests"
	"golang.org/x/tools/go/analysis/passes/timeformat"
	"golang.org/x/tools/go/analysis/passes/unmarshal"
	"golang.org/x/tools/go/analysis/passes/unreachable"
	"golang.org/x/tools/go/analysis/passes/unsafeptr"
	"golang.org/x/tools/go/analysis/passes/unusedresult"
	"golang.org/x/tools/go/analysis/passes/waitgroup"
	"golang.org/x/tools/go/packages"
	"honnef.co/go/tools/analysis/facts/deprecated"
	"honnef.co/go/tools/analysis/facts/nilness"
	"honnef.co/go/tools/analysis/facts/purity"
	"honnef.co/go/tools/config"
	"honnef.co/go/tools/quickfix"
	"honnef.co/go/tools/simple"
	"honnef.co/go/tools/staticcheck"
	"honnef.co/go/tools/staticcheck/sa5012"
	"honnef.co/go/tools/stylecheck"
)

// factFinders are the analysers whose knowledge of one package bears on another.
func factFinders() []*analysis.Analyzer {
	return []*analysis.Analyzer{ctrlflow.Analyzer, printf.Analyzer, deprecated.Analyzer, purity.Analyzer, nilness.Analysis, sa5012.Analyzer}
}

// vetPasses are golangci-lint's default ones, but for those on assembly and cgo, and the inliner.
var vetPasses = []*analysis.Analyzer{
	appends.Analyzer, assign.Analyzer, atomic.Analyzer, bools.Analyzer, buildtag.Analyzer, composite.Analyzer,
	copylock.Analyzer, defers.Analyzer, directive.Analyzer, errorsas.Analyzer, hostport.Analyzer, httpresponse.Analyzer,
	ifaceassert.Analyzer, loopclosure.Analyzer, lostcancel.Analyzer, nilfunc.Analyzer, printf.Analyzer, shift.Analyzer,
	sigchanyzer.Analyzer, slog.Analyzer, stdmethods.Analyzer, stdversion.Analyzer, stringintconv.Analyzer,
	structtag.Analyzer, testinggoroutine.Analyzer, tests.Analyzer, timeformat.Analyzer, unmarshal.Analyzer,
	unreachable.Analyzer, unsafeptr.Analyzer, unusedresult.Analyzer, waitgroup.Analyzer,
}

// optInChecks are about names and comments. golangci-lint runs them only if its config says so.
var optInChecks = []string{"ST1000", "ST1003", "ST1016", "ST1020", "ST1021", "ST1022"}

// lintersFor maps each analyser to the linter that golangci-lint runs it as. Which of them a repository
// wants is for the caller to apply, so that what is remembered holds for every config.
func lintersFor(settings protocol.Settings, goVersion string) map[*analysis.Analyzer]string {
	linters := map[*analysis.Analyzer]string{ineffassign.Analyzer: protocol.Ineffassign, errcheckWith(settings): protocol.Errcheck}
	for _, pass := range vetPasses {
		linters[pass] = protocol.Govet
	}
	if version.Compare(goVersion, "go1.22") >= 0 {
		delete(linters, loopclosure.Analyzer)
	}
	for _, check := range slices.Concat(staticcheck.Analyzers, stylecheck.Analyzers, simple.Analyzers, quickfix.Analyzers) {
		if !slices.Contains(optInChecks, check.Analyzer.Name) {
			linters[check.Analyzer] = protocol.Staticcheck
		}
	}
	return linters
}

// staticcheckConfig would read staticcheck.conf, which golangci-lint does not.
var staticcheckConfig = config.Analyzer

func staticcheckSettings(settings protocol.Settings) *config.Config {
	chosen := config.DefaultConfig
	if settings.DotImports != nil {
		chosen.DotImportWhitelist = settings.DotImports
	}
	if settings.StatusCodes != nil {
		chosen.HTTPStatusCodeWhitelist = settings.StatusCodes
	}
	return &chosen
}

// errcheckWith wraps errcheck's library. Its own analyser neither names the call nor takes a list of exclusions.
func errcheckWith(settings protocol.Settings) *analysis.Analyzer {
	checker := errcheck.Checker{Exclusions: errcheck.Exclusions{
		BlankAssignments: !settings.Errcheck.Blank, TypeAssertions: !settings.Errcheck.TypeAssertions, Symbols: settings.Errcheck.ExcludeFunctions,
	}}
	if !settings.Errcheck.NoDefaultExclusions {
		checker.Exclusions.Symbols = slices.Concat(checker.Exclusions.Symbols, errcheck.DefaultExcludedSymbols)
	}
	return &analysis.Analyzer{Name: protocol.Errcheck, Run: func(pass *analysis.Pass) (any, error) {
		for i, file := range pass.Files {
			result := checker.CheckPackage(&packages.Package{Fset: pass.Fset, Syntax: pass.Files[i : i+1], Types: pass.Pkg, TypesInfo: pass.TypesInfo})
			for _, unchecked := range result.UncheckedErrors {
				subject := ""
				if unchecked.FuncName != "" {
					subject = "of `" + cmp.Or(unchecked.SelectorName, unchecked.FuncName) + "` "
				}
				pass.Reportf(pass.Fset.File(file.FileStart).Pos(unchecked.Pos.Offset), "Error return value %sis not checked", subject)
			}
		}
		return nil, nil
	}}
}

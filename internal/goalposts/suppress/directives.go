package suppress

import "guardrails/internal/goalposts/source"

// directive is one way to silence a tool.
type directive struct {
	// marker starts the directive. It matches in any case, and a space in it stands for any white space or none.
	marker    string
	tool      string
	languages source.Language
	scope     Scope
	rules     ruleSyntax
}

// ruleSyntax is how the rules follow the marker.
type ruleSyntax int

const (
	noRules     ruleSyntax = iota // the tool has nothing narrower
	afterSign                     // :a,b or =a,b or [a,b] or (a,b); without the sign, every rule
	afterSpace                    // a, b; with none, every rule
	codesOnly                     // G101 G102; other words are the reason
	expectation                   // fails once there is nothing to silence
)

const (
	golang = source.Go
	python = source.Python
	script = source.JavaScript
	infra  = source.Terraform | source.YAML | source.Dockerfile
	clike  = source.C | source.Java
)

// commentDirectives lists a longer marker before one that it starts with.
var commentDirectives = []directive{
	{"nolint", "nolint", golang, Line, afterSign},
	{"lint:ignore", "staticcheck", golang, Line, afterSpace},
	{"lint:file-ignore", "staticcheck", golang, File, afterSpace},
	{"gosec:disable", "nosec", golang, Line, codesOnly},
	{"#nosec", "nosec", golang, Line, codesOnly},
	{"revive:disable-next-line", "revive", golang, Line, afterSign},
	{"revive:disable-line", "revive", golang, Line, afterSign},
	{"revive:disable", "revive", golang, Block, afterSign},
	{"exhaustive:ignore", "exhaustive", golang, Line, noRules},
	{"coverage-ignore", "coverage", golang, Line, noRules},
	{"coverage:ignore", "coverage", golang, Line, noRules},

	{"noqa", "noqa", python | source.YAML, Line, codesOnly},
	{"ruff : noqa", "noqa", python, File, codesOnly},
	{"flake8 : noqa", "noqa", python, File, codesOnly},
	{"ruff : file-ignore", "noqa", python, File, afterSign},
	{"ruff : disable", "noqa", python, Block, afterSign},
	{"ruff : ignore", "noqa", python, Line, afterSign},
	{"nosec", "nosec", python, Line, codesOnly},
	{"type : ignore", "type: ignore", python, Line, afterSign},
	{"mypy : ignore-errors", "type: ignore", python, File, afterSign},
	{"mypy : ignore_errors", "type: ignore", python, File, afterSign},
	{"mypy : disable-error-code", "type: ignore", python, File, afterSign},
	{"mypy : disable_error_code", "type: ignore", python, File, afterSign},
	{"mypy : allow-", "mypy", python, File, afterSpace},
	{"mypy : no-", "mypy", python, File, afterSpace},
	{"pyright : ignore", "pyright", python, Line, afterSign},
	{"pyright : basic", "pyright", python, File, noRules},
	{"pyright : report", "pyright", python, File, afterSpace},
	{"ty : ignore", "ty", python, Line, afterSign},
	{"pyrefly : ignore", "pyrefly", python, Line, afterSign},
	{"pyre-ignore-all-errors", "pyre", python, File, afterSign},
	{"pyre-ignore", "pyre", python, Line, afterSign},
	{"pyre-fixme", "pyre", python, Line, afterSign},
	{"pytype : disable", "pytype", python, Line, afterSign},
	{"pytype : skip-file", "pytype", python, File, afterSign},
	{"pylint : disable-next", "pylint", python, Line, afterSign},
	{"pylint : disable-all", "pylint", python, File, afterSign},
	{"pylint : disable", "pylint", python, Line, afterSign},
	{"pylint : skip-file", "pylint", python, File, afterSign},
	{"pragma : no cover", "coverage", python, Line, noRules},
	{"pragma no cover", "coverage", python, Line, noRules},
	{"pragma : no branch", "coverage", python, Line, noRules},

	{"shellcheck disable", "shellcheck", source.Shell | source.YAML | source.Dockerfile, Line, afterSign},

	{"eslint-disable-next-line", "eslint", script, Line, afterSpace},
	{"eslint-disable-line", "eslint", script, Line, afterSpace},
	{"eslint-disable", "eslint", script, Block, afterSpace},
	{"oxlint-disable-next-line", "eslint", script, Line, afterSpace},
	{"oxlint-disable-line", "eslint", script, Line, afterSpace},
	{"oxlint-disable", "eslint", script, Block, afterSpace},
	{"tslint:disable-next-line", "tslint", script, Line, afterSign},
	{"tslint:disable-line", "tslint", script, Line, afterSign},
	{"tslint:disable", "tslint", script, Block, afterSign},
	{"biome-ignore-all", "biome", script, File, afterSpace},
	{"biome-ignore-start", "biome", script, Block, afterSpace},
	{"biome-ignore", "biome", script, Line, afterSpace},
	{"deno-lint-ignore-file", "deno", script, File, afterSpace},
	{"deno-lint-ignore", "deno", script, Line, afterSpace},
	{"@ts-nocheck", "typescript", script, File, afterSign},
	{"@ts-ignore", "typescript", script, Line, afterSign},
	{"@ts-expect-error", "typescript", script, Line, expectation},
	{"$FlowFixMe", "flow", script, Line, afterSign},
	{"istanbul ignore file", "coverage", script, File, noRules},
	{"istanbul ignore next", "coverage", script, Line, noRules},
	{"istanbul ignore else", "coverage", script, Line, noRules},
	{"istanbul ignore", "coverage", script, Line, noRules},
	{"c8 ignore next", "coverage", script, Line, noRules},
	{"c8 ignore start", "coverage", script, Block, noRules},
	{"v8 ignore next", "coverage", script, Line, noRules},
	{"v8 ignore start", "coverage", script, Block, noRules},
	{"v8 ignore file", "coverage", script, File, noRules},
	{"node:coverage ignore", "coverage", script, Line, noRules},
	{"node:coverage disable", "coverage", script, Block, noRules},

	{"yamllint disable-line", "yamllint", source.YAML, Line, afterSpace},
	{"yamllint disable-file", "yamllint", source.YAML, File, afterSpace},
	{"yamllint disable", "yamllint", source.YAML, Block, afterSpace},
	{"zizmor : ignore", "zizmor", source.YAML, Line, afterSign},
	{"tfsec:ignore", "trivy", infra, Line, afterSign},
	{"trivy:ignore", "trivy", infra, Line, afterSign},
	{"checkov:skip", "checkov", infra, Line, afterSign},
	{"kics-scan ignore", "kics", infra, Line, noRules},
	{"kics-scan disable", "kics", infra, File, afterSign},
	{"tflint-ignore-file", "tflint", source.Terraform, File, afterSign},
	{"tflint-ignore", "tflint", source.Terraform, Line, afterSign},
	{"hadolint global ignore", "hadolint", source.Dockerfile, File, afterSign},
	{"hadolint ignore", "hadolint", source.Dockerfile, Line, afterSign},
	{"check = skip", "docker", source.Dockerfile, File, afterSign},

	{"rubocop : disable", "rubocop", source.Ruby, Line, afterSpace},
	{"rubocop : todo", "rubocop", source.Ruby, Line, afterSpace},
	{"standard : disable", "rubocop", source.Ruby, Line, afterSpace},
	{":nocov:", "coverage", source.Ruby, Block, noRules},

	{"NOLINTNEXTLINE", "clang-tidy", source.C, Line, afterSign},
	{"NOLINTBEGIN", "clang-tidy", source.C, Block, afterSign},
	{"NOLINT", "clang-tidy", source.C, Line, afterSign},
	{"cppcheck-suppress", "cppcheck", source.C, Line, afterSpace},
	{"NOPMD", "pmd", source.Java, Line, afterSign},
	{"CHECKSTYLE : OFF", "checkstyle", source.Java, Block, afterSign},
	{"swiftlint:disable:next", "swiftlint", source.Java, Line, afterSpace},
	{"swiftlint:disable:this", "swiftlint", source.Java, Line, afterSpace},
	{"swiftlint:disable", "swiftlint", source.Java, Block, afterSpace},

	{"nosemgrep", "semgrep", source.Any, Line, afterSign},
	{"NOSONAR", "sonar", source.Any, Line, afterSign},
	{"gitleaks:allow", "gitleaks", source.Any, Line, noRules},
	{"pragma : allowlist secret", "detect-secrets", source.Any, Line, noRules},
	{"LCOV_EXCL_LINE", "coverage", source.Any, Line, noRules},
	{"LCOV_EXCL_START", "coverage", source.Any, Block, noRules},
}

// codeDirectives are attributes and pragmas, which start with # or @ outside a comment.
var codeDirectives = []directive{
	{"#![allow", "rustc", source.Rust, File, afterSign},
	{"#![expect", "rustc", source.Rust, File, afterSign},
	{"#[allow", "rustc", source.Rust, Line, afterSign},
	{"#[expect", "rustc", source.Rust, Line, afterSign},
	{"#[coverage(off", "coverage", source.Rust, Line, noRules},
	{"@SuppressWarnings", "javac", source.Java, Line, afterSign},
	{"@SuppressFBWarnings", "spotbugs", source.Java, Line, afterSign},
	{"@SuppressLint", "android", source.Java, Line, afterSign},
	{"@Suppress", "kotlinc", source.Java, Line, afterSign},
	{"@file:Suppress", "kotlinc", source.Java, File, afterSign},
	{"# pragma GCC diagnostic ignored", "compiler", source.C, Block, afterSpace},
	{"# pragma clang diagnostic ignored", "compiler", source.C, Block, afterSpace},
	{"# pragma warning ( disable", "compiler", source.C, Block, afterSign},
	{"# pragma warning disable", "compiler", clike, Block, afterSpace},
	{"@no_type_check", "type: ignore", python, Block, afterSign},
	{"@typing.no_type_check", "type: ignore", python, Block, afterSign},
}

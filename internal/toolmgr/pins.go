package toolmgr

import _ "embed" // for the locks

// The tools of the Go module.
var (
	Go = Tool{Name: "go", Hint: "get it from https://go.dev/dl"}

	GoFormatter = Tool{Name: "guardrails-go", Bundled: true, Hint: "build it beside guardrails with: go build -o DIR/ ./cmd/..."}

	GolangciLint = Tool{
		Name:      "golangci-lint",
		GoPackage: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint",
		Version:   "v2.16.0",
	}

	Govulncheck = Tool{Name: "govulncheck", GoPackage: "golang.org/x/vuln/cmd/govulncheck", Version: "v1.11.0"}
)

// Auditor checks the protocol's pages at the end of a turn.
var Auditor = Tool{Name: "guardrails-audit", Bundled: true, Hint: "build it beside guardrails with: go build -o DIR/ ./cmd/..."}

// The locks list each package with the hashes that its registry publishes. docs/tools.md says how to renew one.
var (
	//go:embed locks/ruff.txt
	ruffLock string
	//go:embed locks/mypy.txt
	mypyLock string
	//go:embed locks/pytest.txt
	pytestLock string
	//go:embed locks/uv.txt
	uvLock string
	//go:embed locks/yamllint.txt
	yamllintLock string
	//go:embed locks/oxlint.json
	oxlintLock string
)

// The tools that come from a language's registry.
var (
	Ruff     = Tool{Name: "ruff", Version: "0.17.9", Requirements: ruffLock}
	Mypy     = Tool{Name: "mypy", Version: "2.5.0", Requirements: mypyLock}
	Pytest   = Tool{Name: "pytest", Version: "9.2.0", Requirements: pytestLock, Library: true} // with coverage.py
	Uv       = Tool{Name: "uv", Version: "0.14.1", Requirements: uvLock}
	Yamllint = Tool{Name: "yamllint", Version: "1.38.0", Requirements: yamllintLock, Optional: true}
	Oxlint   = Tool{Name: "oxlint", Version: "1.101.0", PackageLock: oxlintLock, Optional: true}
)

// The tools that come as one binary. Each hash is the makers' own, or one on which two independent public sources agree.
var (
	Shellcheck = Tool{
		Name: "shellcheck", Version: "0.11.0", Conda: "shellcheck", Optional: true, Hint: "to install it yourself, run: brew install shellcheck",
		Archive: Archive{
			URL:    "https://github.com/koalaman/shellcheck/releases/download/v{version}/shellcheck-v{version}.{asset}.tar.gz",
			Binary: "shellcheck-v{version}/shellcheck",
			Assets: []Asset{
				{"linux/amd64", "linux.x86_64", "b7af85e41cc99489dcc21d66c6d5f3685138f06d34651e6d34b42ec6d54fe6f6"},
				{"linux/arm64", "linux.aarch64", "68a8133197a50beb8803f8d42f9908d1af1c5540d4bb05fdfca8c1fa47decefc"},
				{"darwin/amd64", "darwin.x86_64", "c2c15e08df0e8fbc374c335b230a7ee958c313fa5714817a59aa59f1aa594f51"},
				{"darwin/arm64", "darwin.aarch64", "339b930feb1ea764467013cc1f72d09cd6b869ebf1013296ba9055ab2ffbd26f"},
			},
		},
	}

	Actionlint = Tool{
		Name: "actionlint", Version: "1.7.12", Conda: "actionlint", Optional: true, Hint: "to install it yourself, run: brew install actionlint",
		Archive: Archive{
			URL:    "https://github.com/rhysd/actionlint/releases/download/v{version}/actionlint_{version}_{asset}.tar.gz",
			Binary: "actionlint",
			Assets: []Asset{
				{"linux/amd64", "linux_amd64", "8aca8db96f1b94770f1b0d72b6dddcb1ebb8123cb3712530b08cc387b349a3d8"},
				{"linux/arm64", "linux_arm64", "325e971b6ba9bfa504672e29be93c24981eeb1c07576d730e9f7c8805afff0c6"},
				{"darwin/amd64", "darwin_amd64", "5b44c3bc2255115c9b69e30efc0fecdf498fdb63c5d58e17084fd5f16324c644"},
				{"darwin/arm64", "darwin_arm64", "aba9ced2dee8d27fecca3dc7feb1a7f9a52caefa1eb46f3271ea66b6e0e6953f"},
			},
		},
	}

	Tofu = Tool{
		Name: "tofu", Version: "1.11.5", Conda: "opentofu", Hint: "to install it yourself, run: brew install opentofu",
		Archive: Archive{
			URL:    "https://github.com/opentofu/opentofu/releases/download/v{version}/tofu_{version}_{asset}.zip",
			Binary: "tofu",
			Assets: []Asset{
				{"linux/amd64", "linux_amd64", "901121681e751574d739de5208cad059eddf9bd739b575745cf9e3c961b28a13"},
				{"linux/arm64", "linux_arm64", "1b79f8fe3cbf7ac0540507bb6bd0ecab1675c78393bbf492867eaabb79840eec"},
				{"darwin/arm64", "darwin_arm64", "ce81702643dcdea497259b4de4639d9ee73746560683b9d2b778aae8f7d62827"},
			},
		},
	}

	Tflint = Tool{
		Name: "tflint", Version: "0.62.1", Conda: "tflint", Optional: true, Hint: "to install it yourself, run: brew install terraform-linters/tap/tflint",
		Archive: Archive{
			URL:    "https://github.com/terraform-linters/tflint/releases/download/v{version}/tflint_{asset}.zip",
			Binary: "tflint",
			Assets: []Asset{
				{"linux/amd64", "linux_amd64", "c004ec45ade3caf87cd4089feb1d2af9f7df57b13140a36df8a63c0a8cc69f14"},
				{"linux/arm64", "linux_arm64", "9f3bce43f7f58f05ddcf193f0bf1f7e7a9c7a79d7f46f72dd38e97f96fcaf14c"},
				{"darwin/amd64", "darwin_amd64", "7f55df3a25deb610c267f600eb4247657e3ff776d0322916ceecd7b58142a73a"},
				{"darwin/arm64", "darwin_arm64", "927866fef68382138b8fed038721a03c0928ce9486e1616b18bd3dd11e7cdacb"},
			},
		},
	}

	Trivy = Tool{
		Name: "trivy", Version: "0.70.0", Conda: "trivy", Optional: true, Hint: "to install it yourself, run: brew install trivy",
		Archive: Archive{
			URL:    "https://github.com/aquasecurity/trivy/releases/download/v{version}/trivy_{version}_{asset}.tar.gz",
			Binary: "trivy",
			Assets: []Asset{
				{"linux/amd64", "Linux-64bit", "8b4376d5d6befe5c24d503f10ff136d9e0c49f9127a4279fd110b727929a5aa9"},
				{"linux/arm64", "Linux-ARM64", "2f6bb988b553a1bbac6bdd1ce890f5e412439564e17522b88a4541b4f364fc8d"},
				{"darwin/amd64", "macOS-64bit", "52d531452b19e7593da29366007d02a810e1e0080d02f9cf6a1afb46c35aaa93"},
				{"darwin/arm64", "macOS-ARM64", "68e543c51dcc96e1c344053a4fde9660cf602c25565d9f09dc17dd41e13b838a"},
			},
		},
	}
)

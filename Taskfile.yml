version: "3"

tasks:
  build:
    desc: Build the programs into dist/, as the launcher does on first use
    cmds:
      - bin/guardrails --help >/dev/null
      - bin/guardrails --build-analysers

  test:
    desc: Run the tests; arguments after -- go to go test
    cmds:
      - go test {{.CLI_ARGS}} ./...

  e2e:
    desc: Drive the real Claude Code and Codex against scripted model APIs (needs npm, gcc, micromamba, golangci-lint and govulncheck)
    cmds:
      - go test -tags e2e -count=1 -timeout 25m ./e2e/... {{.CLI_ARGS}}

  lint:
    desc: Run go vet, golangci-lint, shellcheck, actionlint, ruff, mypy, eslint and tsc, and check go.mod
    cmds:
      - .ci/lint

  cross:
    desc: Compile everything for macOS and Windows
    cmds:
      - GOOS=darwin GOARCH=arm64 go build ./...
      - GOOS=windows GOARCH=amd64 go build ./...

  package:
    desc: Build this machine's archive into .cache/release (needs goreleaser)
    cmds:
      - .ci/package --snapshot

  bench:
    desc: Measure the hooks against their speed targets (needs npm)
    cmds:
      - go run ./bench {{.CLI_ARGS}}

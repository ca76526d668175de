# Each archive is a ready plugin. guardian needs cgo, so each platform builds its own: run .ci/package, not goreleaser.
version: 2
project_name: guardrails
dist: .cache/release

builds:
  - &program
    id: guardrails
    main: ./cmd/guardrails
    binary: dist/guardrails
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    # Without -trimpath, a snapshot finds what the tests and the launcher have compiled.
    flags: ["-trimpath={{ not .IsSnapshot }}", -buildvcs=false]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - {<<: *program, id: guardrails-go, main: ./cmd/guardrails-go, binary: dist/guardrails-go}
  - {<<: *program, id: guardrails-audit, main: ./cmd/guardrails-audit, binary: dist/guardrails-audit}
  - <<: *program
    id: guardian
    main: ./cmd/guardian
    binary: dist/guardian
    env: [CGO_ENABLED=1, MACOSX_DEPLOYMENT_TARGET=12.0]
    # On Linux it is static, so that it runs whatever C library there is. The tags keep it from loading parts of one.
    tags: ['sqlite_fts5{{ if and (not .IsSnapshot) (eq .Os "linux") }},netgo,osusergo,sqlite_omit_load_extension{{ end }}']
    ldflags: ['-s -w{{ if eq .Os "linux" }} -extldflags=-static{{ end }}']

# guardian update relies on the archives' name and top folder, and on the name of the checksums.
archives:
  - name_template: guardrails_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    formats: [tar.gz]
    wrap_in_directory: guardrails
    # Run as root, tar restores owners, and would give the programs to whoever has the builder's user id.
    builds_info: &root {owner: root, group: root}
    files:
      - {src: .claude-plugin/*, info: *root}
      - {src: bin/guard*, info: *root}
      - {src: bin/lib/*.sh, info: *root}
      - {src: bin/lib/*.json, info: *root}
      - {src: hooks/*, info: *root}
      - {src: skills/**/*, info: *root}
      - {src: schema/*, info: *root}
      - {src: docs/*, info: *root}
      - {src: internal/completion/scripts/*, dst: completions, info: *root}
      - {src: .cache/NOTICES, strip_parent: true, info: *root}
      - {src: CHANGELOG.md, info: *root}
      - {src: LICENSE, info: *root}
      - {src: README.md, info: *root}

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Env.VERSION }}"

# The release workflow gathers the four archives and publishes them, with their part of CHANGELOG.md.
changelog:
  disable: true
release:
  disable: true

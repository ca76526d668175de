name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      matrix:
        # guardian needs cgo, so each platform builds and tries its own archive.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.27"
          check-latest: true
          cache: false
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          install-only: true
      - name: Test updating on this platform
        run: go test ./internal/update/... ./bin/lib
      - run: .ci/package
      - name: Try the archive
        run: |
          tar -xzf .cache/release/*.tar.gz -C "$RUNNER_TEMP"
          cd "$RUNNER_TEMP"
          test "v$(guardrails/bin/guardian --version)" = "$GITHUB_REF_NAME"
          guardrails/bin/guardrails doctor
          git init -q sample
          guardrails/bin/guardian --root sample init
          guardrails/bin/guardian --root sample index rebuild
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: |
            .cache/release/*.tar.gz
            .cache/release/checksums.txt
          include-hidden-files: true
          if-no-files-found: error

  publish:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: parts
      - name: Gather the archives and the notes
        run: |
          mkdir release
          mv parts/*/*.tar.gz release/
          sort -k 2 parts/*/checksums.txt >release/checksums.txt
          (cd release && sha256sum --check --strict checksums.txt)
          awk -v version="${GITHUB_REF_NAME#v}" '/^## / { ours = $2 == version; next } ours' CHANGELOG.md >notes.md
          test -s notes.md
      - name: Sign the checksums
        if: vars.MINISIGN_PUBLIC_KEY != ''
        env:
          PUBLIC_KEY: ${{ vars.MINISIGN_PUBLIC_KEY }}
          SECRET_KEY: ${{ secrets.MINISIGN_SECRET_KEY }}
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy minisign
          printf '%s\n' "$SECRET_KEY" >"$RUNNER_TEMP/key"
          minisign -S -s "$RUNNER_TEMP/key" -m release/checksums.txt
          minisign -V -P "$PUBLIC_KEY" -m release/checksums.txt
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --prerelease="$PRERELEASE" --notes-file notes.md release/*

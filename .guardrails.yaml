# yaml-language-server: $schema=schema/guardrails.schema.json
version: 1
preset: strict
exclude: [testdata/, /.ci/web/]
gate:
  budget: 25m
languages:
  go:
    tags: [e2e, realtools, sqlite_fts5]
tests:
  # These drive real clients and peers, in "task e2e" and "task bench".
  - {path: /e2e, skip: true}
  - {path: /bench, skip: true}
  # The Go tests of the Python module run it.
  - {path: driver.py, skip: true}
  # A Go test runs it in Chromium.
  - {path: manager.js, skip: true}

version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # A failed write to the terminal has nowhere to be reported.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    presets:
      # Names explain themselves; a comment is for the reason.
      - comments

formatters:
  enable:
    - gofumpt
  settings:
    gofumpt:
      # With no dot in it, the module's path would be taken for the standard library's.
      module-path: guardrails

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

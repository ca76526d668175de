- id: guardrails
  name: guardrails gate
  description: Build, lint and test the staged changes. Only new findings count.
  entry: bin/guardrails gate --staged
  language: script
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

version: 1
preset: adopt
exclude: [third_party/]
env: [SHOP_*]
gate: {budget: 5m}
tests:
  - {path: web, command: make test-web}
guards: {publish: off}
coverage: {changed: 0}

# Guardrails works with no settings. `guardrails config` shows each value and where it came from.
version: 1

# mode: warn                # tell the user, and stop nothing
# preset: strict            # adopt, standard or strict
# exclude: [legacy/]        # never fixed, checked or gated
# protected_paths: [db/migrations/]
# secret_paths: [config/live.ini]

# gate:
#   budget: 5m

# guards:                   # deny, ask or off
#   suppression: ask

# tests:
#   - path: e2e/
#     command: make e2e     # applies once you have run `guardrails trust`

#!/bin/sh
# record.sh PROGRAMS OUT plays a day's work with the programs in a folder, and copies what they store into OUT.
# File names hold hashes of paths, so it works in /srv/sample, which it must be able to create. It needs Go and Python.
set -eu
programs=$(cd "$1" && pwd) source=$(cd "$(dirname "$0")/../../.." && pwd)
mkdir "$2" /srv/sample
out=$(cd "$2" && pwd) servers=''
trap 'kill $servers || true; rm -rf /srv/sample' EXIT
cd /srv/sample
mkdir -p home/.config/guardrails shop vault/.obsidian guardrails/dist releases
GOCACHE=$(go env GOCACHE)
export GOCACHE HOME=/srv/sample/home PATH="/srv/sample/guardrails/bin:$PATH" GUARDIAN_ADMIN_TOKEN=made-up-for-the-samples-0123456789abcdef
go telemetry off
git config --global user.name Sample
git config --global user.email sample@example.invalid

# address_in waits for a server to log the port that it was given.
address_in() {
	for _ in $(seq 30); do
		sleep 1
		port=$(sed -n 's/.*127\.0\.0\.1:\([1-9][0-9]*\).*/\1/p' "$1" | head -n 1)
		[ -z "$port" ] || break
	done
	echo "http://127.0.0.1:${port:?no server started}"
}

# An update, by a plugin that passes for an older one.
cp -R "$source/bin" "$source/hooks" "$source/.claude-plugin" guardrails/
cp "$programs"/guard* guardrails/dist/
archive=guardrails_$(guardian --version)_$(go env GOOS)_$(go env GOARCH).tar.gz
tar -czf "releases/$archive" guardrails
(cd releases && sha256sum "$archive" >checksums.txt)
echo '{"version": "0.0.1"}' >guardrails/.claude-plugin/plugin.json
python3 -u -m http.server --bind 127.0.0.1 --directory releases 0 >releases.log 2>&1 &
servers=$!
address=$(address_in releases.log)
guardian update apply --source "$address"

cat >home/.config/guardrails/config.yaml <<'END'
version: 1
tools: {install: false, warm_up: false}
languages: {go: {lint: false, race: false, vulncheck: false}}
END
cd shop
git init -q -b main
cat >.guardrails.yaml <<'END'
version: 1
preset: adopt
exclude: [third_party/]
env: [SHOP_*]
gate: {budget: 5m}
tests:
  - {path: web, command: make test-web}
guards: {publish: off}
END
printf 'module shop\n\ngo 1.22\n' >go.mod
printf 'package shop\n\nfunc Total(each, count int) int { return each * count }\n' >price.go
cat >price_test.go <<'END'
package shop

import (
	"os"
	"testing"
)

func TestTotal(t *testing.T) {
	if Total(2, 3) != 6 {
		t.Fail()
	}
}

func TestFlaky(t *testing.T) {
	if os.Mkdir("/srv/sample/tried", 0o755) == nil {
		t.Fail()
	}
}
END
echo 'Run the tests.' >CLAUDE.md
guardian init
guardian instructions sync --tools claude,agents
printf '# Retry once\n\nStatus: accepted\n\nA failed charge is retried once.\n' >decisoes/0001-retry.md
git add -A
git commit -qm start
guardrails trust
guardrails init --write >/dev/null
guardian hook install
guardian obsidian-setup ../vault --yes
guardian benchmark --generate-cases .guardian/cases.json
guardian simulate --samples 1

hook() {
	printf '{"session_id": "one", "cwd": "%s"%s}' "$PWD" "${2:+, $2}" |
		CLAUDE_PID=$$ CLAUDE_PLUGIN_DATA=$HOME/plugin-data guardrails hook "$1"
}
call() { printf '"tool_name": "Bash", "tool_use_id": "%s", "tool_input": {"command": "%s"}' "$1" "$2"; }
run() {
	hook pre-tool-use "$(call "$@")"
	sh -c "$2"
	hook post-tool-use "$(call "$@")"
}
hook session-start '"source": "startup"'
hook pre-tool-use "$(call 1 'git push --force origin main')"
hook post-tool-batch
run 2 "sed -i 's/each [*] count/count * each/' price.go"
hook stop
hook user-prompt-submit '"prompt": "go on"'
echo "echo 'coverage: {changed: 0}' >>.guardrails.yaml" >../loosen.sh
run 3 'sh ../loosen.sh'
run 4 "sed -i 's/count [*] each/count + each/' price.go"
hook stop
hook pre-tool-use "$(call 5 'make gen')"

CLAUDE_CODE_SESSION_ID=one guardian claim --actor api --task 'cancel route' --minutes 90 backend '*.sql'
guardian release --actor web "$(guardian claim --actor web docs)"
guardian handoff accept --actor web "$(guardian handoff create --actor ops --to web --work-item deploy --summary 'is ready' --files ops/run.sh)"
guardian handoff create --actor web --to ops --work-item review --summary 'waits for you'
guardian --actor web messages send --to api --key greeting 'The route is yours.'
guardian --actor ops messages inbox
guardian --actor ops messages ack "$(guardian --actor web messages send --to ops 'Deployed.')"

guardian serve --listen 127.0.0.1:0 --signup open >../server.log 2>&1 &
server=$!
servers="$servers $server"
address=$(address_in ../server.log)
echo 'made-up password' | guardian signup --api-url "$address" --email sample@example.invalid --name Sample --accept-terms
guardian report
guardian license --force
guardian proposals approve --slug retry "$(guardian contribute decisoes/0001-retry.md --tags billing --yes | grep -Eo 'p-[a-z0-9]{16}' | head -n 1)"
kill $server
wait $server
servers=${servers% *}
guardian report
guardian update enable

cd ..
mv shop/.git shop/git # which git would not commit
find home/.config/guardrails home/.local/share/guardrails home/plugin-data home/.guardian shop/.guardrails.yaml shop/guardian.json shop/AGENTS.md \
	shop/claims shop/handoffs shop/git/guardrails shop/git/hooks/pre-commit shop/.guardian/*.json \
	-type f ! -name '*lock' ! -name '.git*' ! -name overtaken ! -path '*/cache/*' ! -path '*/tmp/*' | tar -cf - -T - | tar -xf - -C "$out"
grep -rl '"place"' "$out" | xargs sed -i 's/"place":"[^"]*"/"place":"sample"/g' # the host's name

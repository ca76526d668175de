# shellcheck shell=sh
# Sourced by a launcher, which sets program, bin (its own folder) and packages (to build, its own last),
# and tags (which also turn cgo on).
# A shell parses as it goes, so the path that every tool call takes comes first.
: "${program:?}" "${bin:?}" "${packages:?}" "${tags?}"

root=$bin/..
dist=$root/dist
if [ ! -x "$dist/$program" ] && [ ! -w "$dist" ] && { [ -e "$dist" ] || [ ! -w "$root" ]; }; then
	dist=${XDG_CACHE_HOME:-$HOME/.cache}/guardrails/builds$bin
fi
binary=$dist/$program
export GUARDRAILS_LAUNCHER="$bin/$program"

# A shell would run an empty file as a script that succeeds.
have_binary() { [ -x "$binary" ] && [ -s "$binary" ]; }

event=''
[ "$program:${1-}" = guardrails:hook ] && event=${2-}
case $event in
pre-tool-use | pre-skill-shell-command | post-tool-use | post-tool-use-failure)
	have_binary && exec "$binary" "$@"
	;;
esac

problem=''
# shellcheck source=bin/lib/build.sh
. "$bin/lib/build.sh"

# json_text prints its argument as the inside of a JSON string.
json_text() {
	printf %s "$1" | LC_ALL=C tr '\000-\037' '[ *]' | LC_ALL=C sed 's/[\\"]/\\&/g'
}

tell_user() {
	printf '{"systemMessage":"%s"}\n' "$(json_text "$1")"
}

# answer_without_binary neither lets a call through unseen nor keeps a turn from ending.
answer_without_binary() {
	case $event in
	'')
		printf '%s: %s\n' "$program" "$problem" >&2
		exit 2
		;;
	pre-tool-use | pre-skill-shell-command)
		name=PreToolUse decision=ask
		[ "$event" = pre-skill-shell-command ] && name=PreSkillShellCommand
		case "$*" in *codex) decision=deny ;; esac
		printf '{"hookSpecificOutput":{"hookEventName":"%s","permissionDecision":"%s","permissionDecisionReason":"%s"}}\n' \
			"$name" "$decision" "$(json_text "Guardrails cannot check this call: $problem")"
		;;
	session-start) tell_user "Guardrails is not running: $problem" ;;
	stop) tell_user "Guardrails: this turn is not verified: $problem" ;;
	esac
	exit 0
}

# run_stop turns a crash into one block, because the client ends the turn when a Stop hook fails.
run_stop() {
	# Just past the binary's limit of 64 MiB, so that it still sees an event as oversized.
	input=$(head -c 68000000)
	{ errors=$(printf %s "$input" 2>/dev/null | "$binary" "$@" 2>&1 >&3 3>&-); } 3>&1 2>/dev/null
	status=$?
	case $status:$errors in
	0:) exit 0 ;;
	0:* | 2:"$program":*)
		printf '%s\n' "$errors" >&2
		exit "$status"
		;;
	esac
	crash="$program crashed with status $status$(printf %s "${errors:+: $errors}" | head -n 1 | cut -c 1-300)"
	case $input in
	*'"stop_hook_active":true'* | *'"stop_hook_active": true'*)
		tell_user "Guardrails: this turn is not verified: $crash. To rebuild it, delete $binary"
		exit 0
		;;
	esac
	printf '%s\nhint: nothing was checked; run the build and tests yourself, and tell the user\n' "$crash" >&2
	exit 2
}

# run_with_notice adds the failed rebuild to the binary's answer, which must stay one JSON object.
run_with_notice() {
	answer=$("$binary" "$@")
	key='"systemMessage":"'
	notice=$(json_text "Guardrails runs its previous build: $problem")
	case $answer in
	*"$key"*) printf '%s%s%s\\n%s\n' "${answer%%"$key"*}" "$key" "$notice" "${answer#*"$key"}" ;;
	'{"'*) printf '{%s%s",%s\n' "$key" "$notice" "${answer#?}" ;;
	*) printf '{%s%s"}\n' "$key" "$notice" ;;
	esac
	exit 0
}

# serves_mcp holds for the command mcp with no other flags than the global ones, wherever they stand.
serves_mcp() {
	words=''
	while [ $# -gt 0 ]; do
		case $1 in
		--root | --actor)
			[ $# -gt 1 ] || return
			shift
			;;
		--root=* | --actor=*) ;;
		*) words=$words/$1 ;;
		esac
		shift
	done
	[ "$words" = /mcp ]
}

if [ "$program" = guardian ] && serves_mcp "$@"; then
	# shellcheck source=bin/lib/mcp.sh
	. "$bin/lib/mcp.sh"
	serve_until_built "$@"
	exec "$binary" "$@"
fi

# What a session runs by itself never looks for newer sources, so its rules hold until it ends.
case ${1-}:$event in
hook:session-start) build_if_stale ;;
--build-analysers:) build_analysers ;;
__complete:) have_binary || exit 0 ;; # no key press waits for a build
hook:session-end | hook:interrupt) ;; # the client waits too briefly for a build
hook:?* | yield: | status: | statusline: | completion:) build_if_missing ;;
hook:) if [ "${2-}" = run ]; then build_if_missing; else build_if_stale; fi ;;
*) build_if_stale ;;
esac
have_binary || answer_without_binary "$@"

case $event in
stop | subagent-stop) run_stop "$@" ;;
user-prompt-submit | post-tool-batch)
	# A crash of a Go program exits 2, which here would reject the prompt or end the turn.
	"$binary" "$@" || exit 1
	exit 0
	;;
session-start) [ -z "$problem" ] || run_with_notice "$@" ;;
'') [ -z "$problem" ] || printf '%s: running the previous build: %s\n' "$program" "$problem" >&2 ;;
esac
exec "$binary" "$@"

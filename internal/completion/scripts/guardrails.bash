# Completes guardrails and guardian, by asking them.
# shellcheck shell=bash
_guardrails_complete() {
	local candidate _
	COMPREPLY=()
	while IFS=$'\t' read -r candidate _; do
		# Bash replaces only what follows the = of a flag.
		COMPREPLY+=("${candidate#*=}")
	done < <("${1/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _guardrails_complete guardrails guardian

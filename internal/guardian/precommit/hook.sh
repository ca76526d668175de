# Written by guardian hook install; guardian hook uninstall takes it out.
# Other hooks may be links to this same file.
if [ -f guardian.json ] && [ "${0%pre-commit*}" != "$0" ]; then
	# A plugin update moves the program. Each session records where it is now.
	guardian_last=$(cat "$(git rev-parse --git-common-dir)/guardrails/protocol/guardian-path" 2>/dev/null) || true
	guardian_bin=$guardian_last
	[ -x "$guardian_bin" ] || guardian_bin=$(command -v guardian) || true
	case $guardian_last in
	*/plugins/cache/*/bin/guardian)
		for guardian_other in "${guardian_last%/*/bin/guardian}"/*/bin/guardian; do
			[ -x "$guardian_bin" ] || guardian_bin=$guardian_other
		done
		;;
	esac
	if [ -x "$guardian_bin" ]; then
		"$guardian_bin" hook run pre-commit || exit
	else
		echo '[guardian] not installed here, so claims were not checked' >&2
	fi
fi

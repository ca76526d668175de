# shellcheck shell=sh
# Stands in for "guardian mcp" while that is not built. A client gives a server some seconds to start, less than a
# build takes, and then does without it for the whole session. A tool call may take much longer. So the handshake is
# answered here, and the first call waits for the build. A session that calls no tool builds nothing.
: "${bin:?}" "${binary:?}"

# field prints the JSON value of the first key of that name in the request, if it is a string or a number.
field() {
	printf '%s\n' "$request" | LC_ALL=C grep -Eo "\"$1\" *: *(\"[^\"]*\"|-?[0-9]+)" | head -n 1 | sed 's/^[^:]*: *//'
}

# request_id skips the params, where a tool's argument may be called id too.
request_id() (
	request=$(printf '%s\n' "$request" | LC_ALL=C sed 's/"params".*}\(.*}\)/\1/')
	field id
)

reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }

# serve_until_built returns only if the program turns out to be there already.
serve_until_built() {
	needs_build || return 0
	initialize=''
	while IFS= read -r request; do
		id=$(request_id)
		[ -n "$id" ] || continue
		case $(field method) in
		'"initialize"')
			initialize=$request
			version=$(field protocolVersion)
			case $version in '"2024-11-05"' | '"2025-03-26"' | '"2025-06-18"') ;; *) version='"2025-11-25"' ;; esac
			reply "\"result\":{\"protocolVersion\":$version,\"capabilities\":{\"tools\":{}},\"serverInfo\":{\"name\":\"guardian\",\"version\":\"unbuilt\"}}"
			;;
		'"ping"') reply '"result":{}' ;;
		'"tools/list"') reply "\"result\":$(tr -d '\n' <"$bin/lib/mcp-tools.json")" ;;
		'"tools/call"')
			problem=''
			build_if_stale
			have_binary && exec "$binary" "$@" --begun /dev/fd/3 3<<EOF
$initialize
$request
EOF
			reply "\"result\":{\"isError\":true,\"content\":[{\"type\":\"text\",\"text\":\"$(json_text "guardian cannot start: $problem")\"}]}"
			;;
		*) reply '"error":{"code":-32601,"message":"method not found"}' ;;
		esac
	done
	exit 0
}

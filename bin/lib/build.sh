# shellcheck shell=sh
# Builds for launcher.sh. Its entry points, at the end, leave the cause of a failure in problem.
: "${program:?}" "${packages:?}" "${tags?}" "${root:?}" "${dist:?}"

stamp=$dist/$program.sources
log=$dist/$program.log
lock=$dist/$program.lock

# source_sum goes by content: checkouts and archives give files any time stamp.
source_sum() (
	cd -P "$root" &&
		find go.mod go.sum cmd internal -name testdata -prune -o -type f ! -name '*_test.go' -exec cksum {} + 2>/dev/null |
		LC_ALL=C sort | cksum
)

is_current() {
	for package in $packages; do
		[ -s "$dist/${package##*/}" ] || return
	done
	have_binary && [ -f "$stamp" ] && read -r built <"$stamp" && [ "$built" = "$(source_sum)" ]
}

# take_lock waits for a builder that is alive. The lock of a dead one is never removed by a waiter, which
# could remove another's new lock: waiters race for a second file, named after the dead process.
take_lock() {
	claim=$lock
	until (set -C && echo $$ >"$claim") 2>/dev/null; do
		owner=$(cat "$claim" 2>/dev/null) || return 0
		# Process ids are reused, so age counts too. Two builds at once only waste time.
		if { [ -z "$owner" ] || kill -0 "$owner" 2>/dev/null; } && [ -z "$(find "$claim" -mmin +5 2>/dev/null)" ]; then
			sleep 0.1 2>/dev/null || sleep 1
			claim=$lock
		else
			rm -rf "$dist/.build.$owner"
			claim=$claim.$owner
		fi
	done
}

# compile overrides what a user sets for their own builds. An empty value would not override "go env -w".
compile() (
	cd -P "$root" || exit
	unset GOOS GOARCH
	export GOFLAGS=-buildvcs=false GOWORK=off GO111MODULE=on CGO_ENABLED=0
	# Without a C compiler, all that needs none still works.
	[ -n "$tags" ] && command -v "$(go env CC | cut -d ' ' -f 1)" >/dev/null && CGO_ENABLED=1
	os=$(go env GOHOSTOS) && arch=$(go env GOHOSTARCH) || exit
	# shellcheck disable=SC2086 # packages is a list
	GOOS=$os GOARCH=$arch go build -ldflags='-s -w' -o "$1/" -tags "$tags,${2-}" $packages
)

# replace_programs renames finished files into place, so that a kill never leaves half a program.
# The tag lean leaves out the analysers of guardrails-go, which take as long to compile as all the rest.
replace_programs() {
	sum=$(source_sum)
	compile "$1" lean || return
	for package in $packages; do
		mv -f "$1/${package##*/}" "$dist/" || return
	done
	echo "$sum" >"$stamp"
}

explain_failure() {
	cause=$(grep -v -e '^#' -e '^go: downloading' "$log" 2>/dev/null | head -n 1 | cut -c 1-300)
	problem="the build failed: $cause (the full output is in $log)"
}

# build takes a test that tells whether the builder it waited for has left nothing to do.
build() {
	if [ ! -f "$root/go.mod" ]; then
		problem="$root/dist/$program is missing or cannot be run. Unpack the release's archive again"
		return
	fi
	if ! command -v go >/dev/null; then
		problem="it is built with Go, which is not on PATH. Install Go $(sed -n 's/^go //p' "$root/go.mod" 2>/dev/null) or later from https://go.dev/dl and try again"
		return
	fi
	if ! mkdir -p "$dist" 2>/dev/null || [ ! -w "$dist" ]; then
		problem="cannot write to $dist"
		return
	fi
	take_lock
	if ! "$1"; then
		[ -t 2 ] && echo "$program: building, which takes a minute the first time" >&2
		work=$dist/.build.$$
		mkdir -p "$work"
		if replace_programs "$work" </dev/null >"$work/log" 2>&1; then
			rm -f "$log"
		else
			mv -f "$work/log" "$log"
			explain_failure
		fi
		rm -rf "$work"
	fi
	rm -f "$lock" "$lock".*
}

# A build that fails slowly, as with no network, must not hold up every call.
built_or_just_failed() {
	have_binary || { [ -n "$(find "$log" -mmin -1 2>/dev/null)" ] && explain_failure; }
}

build_if_missing() {
	built_or_just_failed || build built_or_just_failed
}

needs_build() {
	# Programs that came prebuilt have no stamp, and may have neither sources nor Go beside them.
	if have_binary && [ ! -f "$stamp" ] && ! { [ -f "$root/go.mod" ] && [ -w "$dist" ] && command -v go >/dev/null; }; then
		return 1
	fi
	! is_current
}

build_if_stale() {
	! needs_build || build is_current
}

# build_analysers completes guardrails-go. A hook starts it in the background, so it takes no lock that a hook needs.
build_analysers() {
	work=$dist/.analysers.$$
	sum=$(source_sum)
	packages=./cmd/guardrails-go
	# A build of other sources may have finished meanwhile.
	mkdir -p "$work" && compile "$work" && read -r built <"$stamp" && [ "$built" = "$sum" ] && mv -f "$work/guardrails-go" "$dist/"
	status=$?
	rm -rf "$work"
	exit "$status"
}

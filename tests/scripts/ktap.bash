# SPDX-License-Identifier: GPL-2.0 OR MIT
# shellcheck shell=bash
# For test scripts, which define functions named test_*, then call run_tests. Each function runs
# under 'set -e' in an empty folder of its own. Its output shows only if it fails.
# ONLY=PREFIX chooses tests by the start of their names.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
BUILD=$(cd "$top" && realpath "${BUILD:-build}")
export BUILD
# Host and guest can both run code for it, so they share the cache of programs.
# shellcheck disable=SC2034 # The scripts use it.
oldest_cpu=$([ "$(uname -m)" = x86_64 ] && echo x86-64-v2 || echo armv8-a)

# same ACTUAL EXPECTED
same() {
	[ "$1" = "$2" ] || { printf 'got:      %s\nexpected: %s\n' "$1" "$2" && false; }
}

# holds FILE TEXT
holds() {
	grep -qF -- "$2" "$1" || { echo "$1 lacks '$2':" && cat "$1" && false; }
}

# exits STATUS COMMAND...: leaves what the command printed in the files 'out' and 'err'.
exits() {
	local status=0

	"${@:2}" >out 2>err || status=$?
	same "exit status $status" "exit status $1" || { cat out err && false; }
}

skip() {
	echo "$1" >"$skip_file"
	exit 0
}

run_tests() {
	local names name number=0 failed=0 status

	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	mapfile -t names < <(compgen -A function "test_${ONLY-}")
	printf 'KTAP version 1\n1..%d\n' "${#names[@]}"
	for name in "${names[@]}"; do
		mkdir "$work/$name"
		skip_file=$work/$name.skip
		(
			set -eE
			trap 'echo "failed at lines $LINENO ${BASH_LINENO[*]}"' ERR
			cd "$work/$name"
			"$name"
		) &>"$work/log" </dev/null
		status=$?
		if [ $status -ne 0 ]; then
			awk '{ print "# " $0 }' "$work/log"
			echo "not ok $((++number)) ${name#test_}"
			failed=1
		elif [ -e "$skip_file" ]; then
			echo "ok $((++number)) ${name#test_} # SKIP $(<"$skip_file")"
		else
			echo "ok $((++number)) ${name#test_}"
		fi
	done
	return $failed
}

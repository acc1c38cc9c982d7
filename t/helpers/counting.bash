# For the tests of stat and ask: reading CSV by column name, a cgroup, and stand-ins for perf.

# cell COLUMN [ROW_PATTERN]: from the CSV in $output; by default, of the totals.
cell() {
	awk -F, -v name="$1" -v row="${2:-^total}" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i }
		NR > 1 && $0 ~ row { print column ? $column : "no column " name }' <<<"${output?}"
}

assert_cell() {
	assert_equal "$1=$(cell "$1" "${3:-}")" "$1=$2"
}

# assert_between LEAST NUMBER MOST
assert_between() {
	awk -v n="$2" "BEGIN { exit !(n ~ /^[0-9.]+\$/ && $1 <= n + 0 && n + 0 <= $3) }" ||
		fail "'$2' is not between $1 and $3"
}

# fake_perf: makes ./perf of the shell script on standard input.
fake_perf() {
	{ echo '#!/bin/bash' && cat; } >perf
	chmod +x perf
}

# make_cgroup CHILD...: sets $CGROUP to a new cgroup's name, and $CGROUP_DIR to its directory.
make_cgroup() {
	local root
	root=$(findmnt -nft cgroup -O perf_event -o TARGET || findmnt -nft cgroup2 -o TARGET)
	CGROUP=poor-perf-test-$$-$BATS_TEST_NUMBER
	mkdir "$root/$CGROUP" 2>/dev/null || missing "cannot make a cgroup"
	CGROUP_DIR=$root/$CGROUP
	for child; do mkdir "$CGROUP_DIR/$child"; done
}

remove_cgroup() {
	[[ ! ${CGROUP_DIR:-} ]] || eventually find "$CGROUP_DIR" -depth -type d -delete
}

# gated NAME COMMAND...: starts a process that becomes the command once open_gate NAME is called.
gated() {
	mkfifo "$1.gate"
	# shellcheck disable=SC2016
	start bash -c 'read -r <"$0.gate"; exec "$@"' "$@"
}

open_gate() {
	echo >"$1.gate"
}

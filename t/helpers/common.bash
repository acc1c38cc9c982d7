# Loaded by every bats file: where things are, skipping, waiting, and cleaning up.

bats_require_minimum_version 1.5.0

# A library's own loader runs dirname for each of its files, which takes longer than many a test.
load_library() {
	local directories directory file
	IFS=: read -ra directories <<<"$BATS_LIB_PATH"
	for directory in "${directories[@]}"; do
		[[ -d $directory/$1/src ]] || continue
		# shellcheck source=/dev/null
		for file in "$directory/$1"/src/*.bash; do source "$file"; done
		return
	done
	bats_load_library "$1"
}

load_library bats-support
load_library bats-assert

# A test that hangs must not keep the starvation lock for ever.
export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-300}

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$TOP/build}
export FIXTURES=$TOP/t/fixtures HELPERS=$BUILD/t/helpers PATH=$BUILD:$PATH:/usr/sbin:/sbin

# perf reads and fills ~/.debug, so one file's tests could otherwise change what the next one sees.
export HOME=$BATS_FILE_TMPDIR

# Each test works in a directory of its own, with a TMPDIR of its own.
common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir tmp
	export TMPDIR=$BATS_TEST_TMPDIR/tmp
	STARTED=()

	# make -j gives its jobs a pipe, which perf would read in place of perf.data.
	exec </dev/null
}

common_teardown() {
	local pid
	for pid in "${STARTED[@]}"; do
		kill -KILL "$pid" 2>/dev/null || continue
		wait "$pid" 2>/dev/null || true
	done
}

setup() { common_setup; }
teardown() { common_teardown; }

# In CI only absent hardware is a reason to skip: use skip itself for that.
missing() {
	if [[ ${CI:-} ]]; then fail "cannot skip in CI: $1"; else skip "$1"; fi
}

need_program() {
	command -v "$1" >/dev/null || missing "$1 is not installed"
}

# Fails in the quick tier, even for root, so that a live case cannot stay there unnoticed.
need_live_tier() {
	[[ ${TEST_TIER:-} != quick ]] || fail "this case needs $1; move it to a live file (t/module.am)"
}

need_root() {
	need_live_tier root
	((EUID == 0)) || missing "needs root"
}

need_perf() {
	need_root
	need_program perf
}

# perf_records_with OPTION: whether this perf's record takes it.
perf_records_with() {
	perf record "$1" --dry-run 2>/dev/null
}

# Held until the test ends, so that no two tests on this machine starve a CPU at once.
take_starvation_lock() {
	[[ ! ${TEST_TIER:-} ]] || fail "this case needs the machine to itself; see t/module.am" || return
	exec {STARVATION_LOCK}>>/run/lock/poor-perf-tests.lock
	flock "$STARVATION_LOCK"
}

# start COMMAND...: runs it in the background, sets $PID, and kills it when the test ends.
start() {
	if [[ ${STARVATION_LOCK:-} ]]; then
		"$@" 3>&- {STARVATION_LOCK}>&- &
	else
		"$@" 3>&- &
	fi
	PID=$!
	STARTED+=("$PID")
}

# eventually COMMAND...: waits until it succeeds, for at most $PATIENCE seconds.
eventually() {
	local deadline=$((SECONDS + ${PATIENCE:-30}))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "never came true: $*" || return
		sleep "${POLL_SECONDS:-0.02}"
	done
}

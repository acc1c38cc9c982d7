# Loaded by the tests that run in a guest. They change the whole machine, so they run nowhere else:
# only there do they lie in t/, from where this file can be found.

load helpers/watch

CPU=$(($(nproc --all) - 1))

# An emulated perf takes seconds to start.
STALL_MS=8000

setup() {
	[[ ${POOR_PERF_GUEST:-} ]] || fail "these tests are for make check-vm" || return
	common_setup
}

need_cpus() {
	((CPU > 0)) || skip "one CPU"
}

is_realtime() {
	[[ $(uname -v) == *PREEMPT_RT* ]]
}

# On a busy host the watchdog begins before its waiting perf is ready, and the tests need that perf.
watch_with() {
	start_watchdog "$@" 2>log
	logged 'watching cpu'
	! grep -q 'has not started' log || logged 'the waiting perf is ready'
}

names_hog() {
	poor-perf report why "$1" | grep -q hog_spin
}

# named [FILE]: waits for a verdict that names the hog's function.
named() {
	eventually names_hog "${1:-profile.txt}" || fail "$(poor-perf report why "${1:-profile.txt}")"
}

# caught [FILE]: starves $CPU, and waits for that verdict.
caught() {
	starve "$STALL_MS"
	named "$@"
}

# Long enough for a session to have been written, if one was going to be.
idle() {
	sleep 4
}

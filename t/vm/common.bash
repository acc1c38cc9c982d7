# Loaded by the tests that run in a guest. They change the whole machine, so they run nowhere else.

load ../helpers/common

LAST_CPU=$(($(nproc --all) - 1))

setup() {
	[[ ${POOR_PERF_GUEST:-} ]] || fail "these tests are for make check-vm" || return
	common_setup
}

need_cpus() {
	((LAST_CPU > 0)) || skip "one CPU"
}

# watch OPTION...: a watchdog that writes to profile.txt and log; sets $PID.
watch() {
	start poor-perf --duration 1 --cooldown 0 --output profile.txt "$@" 2>log
	eventually grep -qE "watching cpu|cannot" log
	grep -q "watching cpu" log || fail "$(cat log)"
}

starve() {
	"$HELPERS/hog" -c "$1" -t "${2:-6000}" >/dev/null
}

has_sessions() {
	(($(grep -c ': done$' "${2:-profile.txt}") >= $1))
}

names_hog() {
	poor-perf report why "${1:-profile.txt}" | grep -q hog_spin
}

# caught CPU [FILE]: starves it, and waits for a verdict on the hog.
caught() {
	starve "$1"
	eventually names_hog "${2:-}" || fail "$(cat log; poor-perf report why "${2:-profile.txt}")"
}

# Lets a test count on a session having been started by then, if one was going to be.
idle() {
	sleep 3
}

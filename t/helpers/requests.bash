# For tests of the watchdog that run beside others: they starve no CPU, and ask for their sessions.

load "${BASH_SOURCE[0]%/*}/watch"

# A threshold that the load of other tests does not reach.
export NEVER_LATE=20s

setup() {
	common_setup
	need_perf
	(($(nproc) >= 2)) || skip "needs two CPUs"
}

watch() {
	watch_with poor-perf --cpu "$CPU" --output profile.txt --control control --threshold "$NEVER_LATE" "$@"
}

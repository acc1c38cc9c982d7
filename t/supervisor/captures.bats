#!/usr/bin/env bats
# What --keep and a rescue leave of a real stall or miss. t/replay explains stored captures.
# shellcheck disable=SC2016 # scripts for another shell

load ../helpers/watch
load ../helpers/misses

# elsewhere COMMAND...: as nobody, in another time zone, without /proc, /sys or perf.
elsewhere() {
	chmod a+rx "$BATS_RUN_TMPDIR" "${BATS_TEST_TMPDIR%/*}" .
	chmod -R a+rX kept
	chmod 1777 tmp
	cp "$BUILD/poor-perf-converter" .
	# A sanitizer needs /proc.
	grep -q __asan_init poor-perf-converter || local hidden=/proc
	unshare --mount sh -c 'for each in $0; do mount -t tmpfs none $each; done; exec "$@"' "/sys ${hidden:-}" \
		setpriv --reuid 65534 --regid 65534 --clear-groups env PATH=/nowhere TZ=XYZ-5 ./poor-perf-converter "$@"
}

# assert_replayed: the captures give the sessions that are in profile.txt, byte for byte.
assert_replayed() {
	for capture in kept/*.capture; do elsewhere convert "$capture"; done >replayed.txt
	diff <(sed -n '/: woke up by/,/: done$/p' profile.txt) <(sed -n '/: woke up by/,/: done$/p' replayed.txt)
	assert grep -q "$1" replayed.txt
}

@test "a stall's capture gives the same session elsewhere, without root, once the program is gone" {
	cp "$HELPERS/hog" .
	watch --history 100ms --threshold 50ms --duration 0 -g --keep kept
	HELPERS=$PWD starve 200
	judged
	stop
	rm hog
	assert_replayed "verdict: cause=realtime pid=$HOG_PID .*hog_spin"
}

@test "with --thread, --keep keeps the trace of the miss, for its owner alone" {
	cp "$HELPERS/servo" .
	watch_threads --thread servo --threshold 10ms --keep kept
	HELPERS=$PWD miss inversion -u 40000
	stop
	rm servo
	assert_equal "$(stat -c %a kept/*.capture | sort -u) $(stat -c %a kept/*.capture/* | sort -u)" '700 600'
	assert_root inversion rebuild_grid
	assert_replayed 'function=flush_queue'
}

@test "with --thread, a rescue keeps the trace, and raw stacks only of the threads in the chain" {
	fake_perf <<<'[[ " $* " == *" script "* ]] && { echo broken >&2; exit 1; }'
	watch_threads --perf ./perf --thread servo --threshold 10ms
	start taskset -c 0 bash -c 'while :; do chrt -f 1 sleep 0.01; done'
	miss inversion -u 40000
	stop 1
	mkdir kept && cp -r "$TMPDIR"/poor-perf-kept.0/*.capture kept
	assert grep -q "broken.*its capture is $TMPDIR/poor-perf-kept.0/" log
	for capture in kept/*.capture; do poor-perf convert "$capture"; done >profile.txt
	assert_root inversion rebuild_grid
	assert_miss '["servo publish","logger flush_queue","mapper rebuild_grid"]' '.chain | map("\(.thread) \(.function)")'
	for file in kept/*.capture/stacks.data; do perf script -G -F tid -i "$file"; done | tr -d ' ' | sort -u >with-stacks
	run -0 why 'map(.subject, .chain[], .breakdown[], .culprit | .tid // empty)[]'
	assert_equal "$(sort -u <<<"$output" | comm -13 - with-stacks)" ''
	assert grep -qx "$ROOT" with-stacks
}

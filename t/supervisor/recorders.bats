#!/usr/bin/env bats
# What each recorder catches. The hog always starts on another CPU, moves, and exits early.

load ../helpers/watch

assert_only_watched_cpu_sampled() {
	assert_equal "$(perf script -F cpu -i kept/*.data | tr -d ' []' | sort -u)" "00$CPU"
}

# Some 25 MB for perf to copy from /proc.
hold_many_mappings() {
	for holder in holder{1..4}; do
		start "$HELPERS/churn" 120 60000 >"$holder"
		eventually grep -q ready "$holder"
	done
}

churn() {
	for _ in 1 2 3; do
		start "$HELPERS/churn" 60
		CHURNS+=("$PID")
	done
}

tracker() { child_named ' -a -e dummy '; }
has_new_tracker() { [[ $(tracker) != "$1" && $(tracker | wc -l) == 1 ]]; }

# stream_kib PID: the memory of what that perf has written.
stream_kib() { echo $(($(stat -L -c %b "/proc/$1/fd/1") / 2)); }

@test "the default recorder names a process that starts elsewhere and is gone by the end" {
	watch --duration 60 --keep kept
	kill -USR1 "$WATCHDOG"
	eventually is_sampling
	starve 100 -p other
	stop
	run -0 --separate-stderr poor-perf report top --pid "$HOG_PID" profile.txt
	assert_line --index 0 --regexp " hog $HELPERS/hog 0x[0-9a-f]+ hog_spin$"
	assert_only_watched_cpu_sampled
}

@test "the default recorder names a hog that is gone before the tracking perf has started" {
	fake_perf <<-'END'
		[[ -e slow && $* == *dummy* ]] && until [[ -e gone ]]; do sleep 0.05; done
	END
	watch --perf ./perf --cold --threshold 100ms --duration 1500ms --count 1
	touch slow
	starve 900
	touch gone
	finish
	assert_equal "$(blamed '.culprit | "\(.comm) \(.function)"')" 'hog hog_spin'
}

@test "a process that forks on the CPU before the tracking perf is there, and execs elsewhere, is named" {
	fake_perf <<-'END'
		[[ -e slow && $* == *dummy* ]] && until [[ -e begun ]]; do sleep 0.05; done
	END
	watch --perf ./perf --duration 300ms --count 1
	touch slow
	kill -USR1 "$WATCHDOG"
	eventually samples_already
	# shellcheck disable=SC2016
	taskset -c "$CPU" bash -c 'taskset -c 0 "$0" -c "$1" -t 4000 -p other >/dev/null 3>&- & echo $! >pid' \
		"$HELPERS/hog" "$CPU" {STARVATION_LOCK}>&-
	STARTED+=("$(<pid)")
	eventually grep -qx hog "/proc/$(<pid)/comm"
	touch begun
	finish
	assert grep -q "^[0-9]*;$CPU;$(<pid);hog;.*;hog_spin$" profile.txt
}

@test "--armed samples a stall that is over before a new perf could start" {
	watch --armed --threshold 20ms --duration 200ms --keep kept
	starve 90
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt
	stop
	assert_equal "$(blamed '"\(.cause) \(.culprit.function)"')" 'realtime hog_spin'
	assert grep -q 'recorder=armed' profile.txt
	assert_nothing_left
}

@test "--armed samples nothing before the trigger" {
	watch --armed --duration 100ms --keep kept
	starve 200 -p other
	request
	stop
	refute grep -q ';hog;' profile.txt
	assert_only_watched_cpu_sampled
}

@test "--history holds the time before a stall and all of the stall, with --duration 0" {
	watch --history 2s --threshold 20ms --duration 0
	starve 200 -p other -N before
	starve 100
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt
	stop
	assert_equal "$(blamed '.culprit | "\(.function) \(.samples >= 70)"')" 'hog_spin true'
	assert grep -q ';before;.*;hog_spin$' profile.txt
	session=$(blamed .session)
	run -0 --separate-stderr poor-perf report top --stall-only --session "$session" profile.txt
	assert_line --index 0 --partial ' hog '
	assert_nothing_left
}

@test "--history loses nothing of a recording that is longer than its ring" {
	watch --history 10ms --threshold 100ms --frequency 2000 --duration 5 --count 1 --keep kept
	starve 4800 -P 10
	finish
	# The longest time without a sample, while the hog ran.
	# shellcheck disable=SC2016
	run -0 awk -F';' -v from="$HOG_START" -v to="$HOG_END" '
		/^[0-9]/ && $1 > from + 1e9 && $1 < to { if (last && $1 - last > gap) gap = $1 - last; last = $1; n++ }
		END { print (n > 5000 && gap < 3e8) }' profile.txt
	assert_output 1
	assert_only_watched_cpu_sampled
}

@test "--armed counts the duration from when a slow perf begins to sample" {
	watch --armed --duration 100ms
	sampler=$(child_named 'record.* -C .* -F ')
	kill -STOP "$sampler"
	kill -USR1 "$WATCHDOG"
	logged 'on request'
	starve 300 -p other
	start "$HELPERS/hog" -c "$CPU" -t 3000 -p other
	kill -CONT "$sampler"
	eventually sessions_done 1
	stop
	assert [ "$(grep -c ';hog;' profile.txt)" -ge 50 ]
}

@test "--armed samples a stall that comes while the last session is written" {
	# As before perf 5.16, the sampler then reads all of /proc, once.
	fake_perf <<-'END'
		[[ $* != *--synth=no* ]] || exit 129
		[[ $1 != script ]] || until [[ -e go ]]; do sleep 0.02; done
	END
	watch --perf ./perf --armed --threshold 50ms --duration 10ms
	kill -USR1 "$WATCHDOG"
	eventually child_named poor-perf-work
	starve 150
	touch go
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt
	stop
	assert_equal "$(blamed .culprit.function)" hog_spin
}

@test "-g gives the hog's callers, by frame pointers and by DWARF" {
	for kind in fp dwarf; do
		rm -f profile.txt
		watch --history 200ms --threshold 20ms --duration 0 --call-graph="$kind"
		starve 100
		eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt
		stop
		run -0 --separate-stderr blamed .culprit.stack
		assert_output --regexp 'main > hog_spin$'
	done
}

@test "DWARF unwinds programs that make their exec during the recording" {
	watch --history 100ms --duration 60 --call-graph=dwarf
	kill -USR1 "$WATCHDOG"
	logged 'on request'

	# Unmended, perf stops short in about half of them, by where their C library lands.
	for round in {1..12}; do starve 30 -p other -N "hog$round"; done
	stop
	run -0 --separate-stderr poor-perf report folded profile.txt
	assert_equal "$(grep -E ';_start;.*;main;hog_spin( |;)' <<<"$output" | cut -d';' -f1 | sort -u | wc -l)" 12
}

@test "among many mappings only the tracker reads them, and it lasts in proportion" {
	perf_records_with --synth=no || skip "needs perf 5.16"
	hold_many_mappings
	watch --history 1m --frequency 100 --no-trace --duration 0 --threshold 900ms
	assert [ "$(stream_kib "$(child_named ' -F ')")" -lt 1024 ]
	first=$(tracker)
	head_kib=$(stream_kib "$first")
	assert [ "$head_kib" -gt 16384 ]

	# It is replaced when it has written twice what /proc holds.
	exec {stream}<"/proc/$first/fd/1"
	churn
	PATIENCE=60 eventually has_new_tracker "$first"
	assert [ $(($(stat -L -c %s "/dev/fd/$stream") / 1024)) -gt $((head_kib * 3 / 2)) ]
	kill "${CHURNS[@]}"
	stop
}

@test "on a machine that maps code all day the tracker is replaced, and its memory freed" {
	watch --armed --duration 50ms --threshold 300ms
	first=$(tracker)
	exec {stream}<"/proc/$first/fd/1"
	churn
	eventually has_new_tracker "$first"
	kill "${CHURNS[@]}"
	starve 700
	is_freed() { (($(head -c 1M "/dev/fd/$stream" | tr -d '\0' | wc -c) == 0)); }
	eventually is_freed
	stop
	assert_equal "$(blamed .culprit.function)" hog_spin
}

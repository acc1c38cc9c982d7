#!/usr/bin/env bats
# An output that is full, blocked, moved or shared: no session is lost or mixed.
# shellcheck disable=SC2016 # scripts for another shell

load ../helpers/requests

@test "a session that finds the disk full is written, whole, once there is room" {
	mkdir disk
	watch_with unshare --mount bash -c 'mount -t tmpfs -o size=256k none disk && exec "$@"' - \
		poor-perf --cpu "$CPU" --output disk/profile.txt --control control \
		--threshold "$NEVER_LATE" --duration 200ms
	disk=/proc/$WATCHDOG/root$PWD/disk
	refute cp /dev/zero "$disk/filler"
	kill -USR1 "$WATCHDOG"
	logged 'No space left on device; its capture is /.*; the recording is kept in /'
	assert_equal "$(wc -l <"$disk/profile.txt")" 1
	rm "$disk/filler"
	logged 'can be written again'
	request "$disk/profile.txt"
	run -0 --separate-stderr poor-perf report sessions --strict "$disk/profile.txt"
	assert_equal "${#lines[@]}" 3
	refute_output --partial 'cut short'
	stop
	run -0 poor-perf convert "$TMPDIR"/poor-perf-kept.0/*.data
	run -0 poor-perf convert "$TMPDIR"/poor-perf-kept.0/*.capture
}

@test "an output that is deleted or rotated is made anew" {
	watch --duration 50ms
	request
	mv profile.txt rotated.txt
	request
	rm profile.txt
	request
	stop
	assert_equal "$(grep -c ': done$' rotated.txt)" 1
}

@test "a link planted at the output later is not followed" {
	watch --duration 50ms
	echo precious >victim
	ln -sf victim profile.txt
	kill -USR1 "$WATCHDOG"
	logged 'symbolic link'
	rm profile.txt
	eventually sessions_done 1
	assert_equal "$(<victim)" precious
	request
	stop
}

@test "SIGTERM with a blocked pipe keeps the recording, and says where" {
	mkfifo pipe
	exec {reader}<>pipe
	watch_with poor-perf --cpu "$CPU" --control control --threshold "$NEVER_LATE" \
		--duration 300ms --frequency 9000 >pipe
	kill -USR1 "$WATCHDOG"
	logged 'output is blocked'
	stop 1
	exec {reader}<&-
	assert [ -s "$(sed -n 's/.*the recording is kept in //p' log)" ]
}

@test "a blocked standard error delays no session" {
	mkfifo pipe
	exec {reader}<>pipe
	refute dd if=/dev/zero of=pipe oflag=nonblock bs=4096 status=none
	start_watchdog poor-perf --cpu "$CPU" --control control --output profile.txt \
		--threshold "$NEVER_LATE" --duration 50ms 2>pipe
	eventually grep -q 'watchdog mode started' profile.txt
	request
	request
	stop
	exec {reader}<&-
}

@test "two instances write one file without mixing their sessions" {
	watch --duration 50ms --frequency 9000 --control other
	other=$WATCHDOG
	watch --duration 50ms --frequency 9000 --cpu 0
	for round in 1 2 3; do
		kill -USR1 "$other" "$WATCHDOG"
		eventually sessions_done $((round * 2))
	done
	stop
	run -0 awk -F';' '
		/profiling cpu:/ { if (open) print "mixed"; open = 1; cpu = substr($0, length($0)) }
		/^[0-9]/ && (!open || $2 != cpu) { print "stray row" }
		/: done$/ { open = 0 }' profile.txt
	assert_output ""
}

@test "--max-size rotates the output between sessions, and --keep-size drops the oldest" {
	mkdir kept
	touch kept/notes.data
	watch --duration 100ms --max-size 2K --keep kept --keep-size 1
	for round in 1 2 3; do
		kill -USR1 "$WATCHDOG"
		eventually bash -c "[[ \$(grep -c 'wrote a session' log) == $round ]]"
	done
	stop
	assert_equal "$(echo profile*)" 'profile.txt profile.txt.1'
	assert_equal "$(grep -c ': done$' profile.txt profile.txt.1 | xargs)" 'profile.txt:1 profile.txt.1:1'
	last=$(sed -n 's/.*and kept //p' log | tail -1)
	assert_equal "$(echo kept/*)" "kept/notes.data ${last%.data}.capture $last"
}

#!/usr/bin/env bats
# The names in a watchdog's sessions, of programs that were upgraded or stripped, and of Java.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/watch
load ../helpers/names

@test "a hog whose file was upgraded is named from the old one, though it exits at once" {
	# A cold perf that starts 300 ms into the stall sees more of the second function.
	local -A busiest=([--cold]='old_(first|second)' ['--history 1s']=old_first)
	for recorder in "${!busiest[@]}"; do
		for id in sha1 none; do
			build program old -Wl,--build-id=$id
			start_gated chrt -f 50 taskset -c "$CPU" ./program 900
			upgrade program -Wl,--build-id=$id
			rm -f profile.txt
			# shellcheck disable=SC2086
			watch --threshold 50ms --duration 1s $recorder {GATE_FD}>&-
			release
			dismiss
			eventually grep -q "verdict:.* pid=$SPINNER " profile.txt || fail "$(cat log)"
			stop
			assert_regex "$(grep verdict: profile.txt)" "pid=$SPINNER .*function=${busiest[$recorder]} "
			refute grep -qE 'new_(first|second)' profile.txt
		done
	done
}

@test "a stall in a stripped program gives its offset and build, and why names it later" {
	for id in sha1 none; do
		build full old -Wl,--build-id=$id
		strip -o program full
		rm -f profile.txt
		watch --history 1s -g --threshold 50ms --duration 0
		chrt -f 50 taskset -c "$CPU" ./program 400
		eventually grep -q 'verdict:.* comm=program' profile.txt
		stop
		rm program
		assert grep -q 'names: the file is stripped; give report that build' log
		assert_regex "$(poor-perf report why profile.txt 2>/dev/null)" \
			"function +an unnamed function at $(offset_of old_first) in $PWD/program, build [0-9a-z:]+"

		mkdir -p "root$PWD"
		cp full "root$PWD/program"
		run -0 --separate-stderr poor-perf report why --json --sysroot root profile.txt
		assert_regex "$(jq -r '.incidents | map(select(.culprit.comm == "program"))[0] |
			"\(.culprit.function) \(.breakdown[0].function) \(.culprit.stack)"' <<<"$output")" \
			'^old_first old_first .*main > (work > )?descend > old_first$'
	done
}

@test "an attached or watched JVM is asked for its map; without jcmd the switch is told" {
	prepare_java
	start_ready taskset -c "$CPU" java Spin 60000
	poor-perf run --output r --pid "$RUNTIME" --duration 500ms
	assert_regex "$(hottest r)" 'Spin\.(spinInJava|main)'
	watch --history 500ms --duration 0 --threshold 10s
	request
	stop
	assert_regex "$(hottest profile.txt)" 'Spin\.(spinInJava|main)'
	assert_equal "$(maps)" ''

	mkdir bin
	ln -s "$(command -v perf)" bin
	run -0 env PATH="$PWD/bin" "$BUILD/poor-perf" run --output bare --pid "$RUNTIME" --duration 200ms
	assert_output --partial 'Java wrote no perf map; have the jcmd'
	assert kill -0 "$RUNTIME"
}

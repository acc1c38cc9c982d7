#!/usr/bin/env bats
# poor-perf stat with the real perf, on workloads whose counts are known.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load ../helpers/common
load ../helpers/counting

GETPGID=syscalls:sys_enter_getpgid

teardown() {
	common_teardown
	remove_cgroup
}

count() {
	need_perf
	run -0 --separate-stderr poor-perf stat --csv "$@"
}

@test "a command's events are counted exactly, its children's included" {
	count --event "{$GETPGID,page-faults}" -- \
		sh -c "$HELPERS/known syscalls 600; $HELPERS/known syscalls 400"
	assert_cell $GETPGID 1000
	assert_regex "${stderr?}" 'running: perf stat .*-e .*getpgid'
}

@test "the cpu set counts the pages that a command touches, and its CPU time" {
	count -- "$HELPERS/known" pages 5000
	assert_between 5000 "$(cell page_faults)" 5400
	count cpu -- "$HELPERS/known" spin 200
	assert_between 190 "$(cell cpu_ms)" 1000
}

@test "the totals are the sum of the intervals, the last and partial one included" {
	count --interval 70ms -- "$HELPERS/known" sleeps 10
	assert_between 2 "$(cell time '^[0-9]' | wc -l)" 1000
	assert_cell context_switches "$(($(cell context_switches '^[0-9]' | paste -sd+ | sed 's/++*/+/g; s/+$//')))"
	assert_between 10 "$(cell context_switches)" 1000
}

@test "--user and --kernel divide the faults, and user mode has no switches to count" {
	count --user -- "$HELPERS/known" pages 2000
	assert_between 2000 "$(cell page_faults)" 2400
	assert_cell context_switches ''
	count --kernel -- "$HELPERS/known" pages 2000
	assert_between 0 "$(cell page_faults)" 100
}

@test "a duration of whole intervals gives exactly that many, with a row for each CPU" {
	count --per-cpu --interval 100ms --duration 300ms
	assert_equal "$(cell where '^[0-9]' | grep -c '^CPU0$')" 3
	assert_equal "$(cell where | wc -l)" "$(getconf _NPROCESSORS_ONLN)"
}

@test "a busy CPU is shown as busy" {
	need_perf
	start taskset -c 0 "$HELPERS/known" spin 20000
	count --cpu 0 --user --duration 500ms
	assert_between 10 "$(cell utilisation_percent)" 100
	count --cpu 0 --duration 300ms
	assert_between 50 "$(cell utilisation_percent)" 100
}

@test "the sched set counts wake-ups, interrupts and pressure" {
	need_perf
	start "$HELPERS/known" sleeps 1000
	count sched --duration 400ms
	assert_between 2 "$(cell wakeups)" 1e9
	assert_between 2 "$(cell interrupts)" 1e9
	assert_between 0 "$(cell softirqs)" 1e9
	if grep -qs some /proc/pressure/cpu; then assert_between 0 "$(cell pressure_percent)" 100; fi
}

@test "--pid shows each interval as it comes, and ends with the process" {
	need_perf
	gated work "$HELPERS/known" syscalls 1000
	local worker=$PID
	start poor-perf stat --csv --event $GETPGID --interval 50ms --pid "$worker" --output counts
	eventually grep -q '^0' counts
	open_gate work
	wait "$worker"
	wait "$PID"
	run cat counts
	assert_cell $GETPGID 1000
}

@test "--per-cgroup gives each cgroup its own count, and a signal brings the totals" {
	need_perf
	local id name workers=()
	id=$(printf 'abcdef0123456789%.0s' 1 2 3 4)
	make_cgroup plain "docker-$id.scope" empty
	for name in "plain 300" "docker-$id.scope 700"; do
		gated "${name#* }" "$HELPERS/known" syscalls "${name#* }"
		echo "$PID" >"$CGROUP_DIR/${name% *}/cgroup.procs"
		workers+=("$PID")
	done
	start poor-perf stat --csv --event $GETPGID --interval 50ms --per-cgroup --cgroup "$CGROUP" -o counts
	eventually grep -q '^0' counts
	open_gate 300
	open_gate 700
	wait "${workers[@]}"
	kill -TERM "$PID"
	wait "$PID"
	run cat counts
	assert_cell $GETPGID 300 '^total.*plain'
	assert_cell $GETPGID 700 '^total.*docker'
	assert_cell container abcdef012345 '^total.*docker'
	refute_output --partial empty
}

@test "a command keeps its environment and its exit status, and is ended by --duration" {
	need_perf
	LC_ALL=POSIX run -3 poor-perf stat -- sh -c 'printenv LC_ALL; exit 3'
	assert_line POSIX
	assert_line --regexp '^ +total '
	run -127 poor-perf stat -- no-such-command
	run -0 poor-perf stat --duration 100ms -- sleep 600
	assert_output --partial 'the time is up'
}

@test "the hardware sets count where there is hardware, and otherwise name what does work" {
	need_perf
	local set
	for set in cache:cache_misses memory:read_bytes topdown:retiring_percent; do
		run --separate-stderr poor-perf stat "${set%:*}" --csv --duration 200ms
		if ((status == 0)); then
			assert_between 0 "$(cell "${set#*:}" | head -1)" 1e18
		else
			assert_failure 1
			assert_output ''
			assert_regex "$stderr" 'needs hardware counters.*poor-perf stat cpu'
		fi
	done
}

@test "--stat adds the counters of the profiled CPU to a session" {
	need_perf
	start taskset -c 0 "$HELPERS/known" sleeps 1000
	poor-perf --mode oneshot --cpu 0 --duration 1 --stat cpu --output profile
	run -0 grep counters: profile
	assert_output --regexp 'counters: set=cpu cpu=0 seconds=[0-9.]+ context_switches=[1-9]'
	run -2 poor-perf --mode oneshot --stat nonsense
}

@test "--stat tells at the start what is wrong with the set or with perf" {
	run -2 poor-perf --dry-run --stat cahce
	assert_output --regexp "^poor-perf: --stat: there is no set 'cahce'; choose cpu, .*cache"
	run -1 poor-perf --dry-run --stat cache --perf ./absent
	assert_output --regexp '^poor-perf: --stat: cannot run ./absent: .*install perf'
	run -0 poor-perf --dry-run --cpu 0 --stat cpu
	assert_output --regexp ' -e page-faults,[^ ]* -e duration_time -A -C 0'
}

@test "a perf that fails is reported, and the command is not run" {
	need_perf
	run -1 poor-perf stat --event no-such-event -- touch ran
	assert_output --partial 'perf list'
	run -1 poor-perf stat --perf ./absent -- touch ran
	assert_output --partial 'install perf'
	run -1 poor-perf stat cache --perf ./absent
	assert_output --partial 'install perf'
	assert [ ! -e ran ]
}

@test "--dry-run prints a command that works as it stands" {
	need_perf
	run -0 poor-perf stat --dry-run --event $GETPGID -- sh -c "$HELPERS/known syscalls 77; sleep 1"
	eval "$output" >saved
	count --input saved
	assert_cell $GETPGID 77
}

@test "whatever this perf saves, with whichever flags, is read back with its count" {
	need_perf
	local flags linger
	for flags in '-x,' '-x; -I 50' '-x, -r 2' '-x| -I 50 --summary' $'-x\t'; do
		IFS=' ' read -ra words <<<"$flags"
		# perf may drop the interval in which its command ends, so that waits for two more.
		linger=
		[[ $flags != *-I* ]] || linger='n=$(grep -c getpgid saved)
			until [ "$(grep -c getpgid saved)" -ge $((n + 2)) ]; do sleep 0.01; done'
		perf stat "${words[@]}" -o saved -e task-clock,syscalls:sys_enter_getpgid \
			sh -c "\"\$0\" syscalls 1000; $linger" "$HELPERS/known"
		run -0 --separate-stderr poor-perf stat --csv --input saved
		assert_cell syscalls:sys_enter_getpgid 1000
		refute_regex "$stderr" 'passed over'
	done
	# For all threads, perf fails if any one of them exits as it starts.
	start sh -c 'while :; do :; done'
	for flags in '-a '{-A,--per-{core,die,socket,node}} "--per-thread -p $PID"; do
		read -ra words <<<"$flags"
		perf stat -x, -o saved "${words[@]}" -e page-faults "$HELPERS/known" pages 10
		run -0 --separate-stderr poor-perf stat --csv --input saved
		assert_equal "$(cell page_faults | xargs)" \
			"$(sed -nE 's/.*,([^,]*),,page-faults.*/\1/p' saved | grep -v '<' | xargs)"
	done
}

@test "counting begins and ends with the command, also with a perf that acknowledges nothing" {
	need_perf
	fake_perf <<-'EOF'
		for word; do
			[[ $word != --control=* ]] || word=${word%,*}
			words+=("$word")
		done
		exec perf "${words[@]}"
	EOF
	# A wait for the first interval would outlast the test.
	count --perf ./perf --interval 10m --event $GETPGID -- "$HELPERS/known" syscalls 1000
	assert_cell $GETPGID 1000
	assert_equal "$(cell time '^[0-9]' | wc -l)" 1
}

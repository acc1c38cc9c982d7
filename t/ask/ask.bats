#!/usr/bin/env bats
# poor-perf ask with the real perf, on workloads whose answer is known.

load ../helpers/common
load ../helpers/counting

KNOWN=$HELPERS/known
PROBES=/sys/kernel/tracing/uprobe_events

teardown() {
	common_teardown
	remove_cgroup
	[[ ! ${THEIR_PROBE:-} ]] || echo "-:$THEIR_PROBE" >>$PROBES
}

ask() {
	need_perf
	run -0 --separate-stderr poor-perf ask "$@"
}

need_uprobes() {
	need_perf
	mountpoint -q "${PROBES%/*}" || mount -t tracefs tracefs "${PROBES%/*}"
	[[ -w $PROBES ]] || missing "this kernel has no uprobes"
}

# Starts `ask calls` in the background, and waits until it records.
start_asking() {
	start poor-perf ask calls "$KNOWN:counted_function" --duration 60 "$@" >answer 2>log
	eventually grep -q recording log
	grep -q "poor_perf_$PID/" $PROBES
}

has_no_probe() {
	! grep "poor_perf_$1/" $PROBES
}

@test "with no question, each is listed with whether it can be answered, or why not" {
	ask
	assert_line --regexp '^cpu +yes '
	assert_line --regexp '^off-cpu +yes '
	assert_equal "$(grep -cE '^[a-z].* (yes|no|partly) ' <<<"$output")" 8
	ask --perf ./absent
	assert_line --regexp '^cpu +no '
	assert_output --partial 'install perf'
}

@test "cpu names the function that spins, and prints the perf command" {
	ask cpu -- "$KNOWN" spin 300
	assert_line --regexp '^ *(9[0-9]|100)\.[0-9]% +[0-9]+  known +spin_in_user_code < main'
	assert_regex "${stderr?}" 'running: perf record '
	ask cpu --kernel -- "$KNOWN" pipes 20000
	assert_line --partial '100.0% in the kernel'
}

@test "calls counts exactly 1,000 calls, by caller, and leaves no probe and no file" {
	need_uprobes
	ask calls "$KNOWN:counted_function" -- "$KNOWN" calls 1000
	assert_line --partial 'was called 1000 times'
	assert_line --regexp '^75\.0% +750  frequent_caller$'
	assert_line --regexp '^25\.0% +250  known +counted_function < rare_caller < make_calls < main'
	[[ $stderr =~ poor_perf_([0-9]+) ]]
	has_no_probe "${BASH_REMATCH[1]}"
	assert_equal "$(ls tmp)" ''
}

@test "calls finds the callers of a function in a shared library" {
	need_uprobes
	local libc
	libc=$(ldd "$KNOWN" | grep -o '/.*libc\.so[.0-9]*') || missing "there is no shared libc"
	ask calls "$libc:pipe" -- "$KNOWN" pipes 100
	assert_line --regexp '^100\.0% +100  known +_*pipe < make_pipes < main'
}

@test "calls says so when a function is not called, or is not there" {
	need_uprobes
	PATH=$HELPERS:$PATH ask calls known:never_called -- "$KNOWN" calls 10
	assert_line 'No: known:never_called was not called.'
	run -1 poor-perf ask calls "$KNOWN:absent" -- touch ran
	assert_output --partial " --funcs"
	run -1 poor-perf ask calls absent:main -- touch ran
	assert_output --partial 'is no tracepoint, and absent is no file'
	assert [ ! -e ran ]
}

@test "calls takes a tracepoint, and a filter on its fields" {
	ask calls syscalls:sys_enter_getpgid -- "$KNOWN" syscalls 1000
	assert_line --partial 'called 1000 times'
	ask calls syscalls:sys_enter_getpgid --filter 'pid == 1' -- "$KNOWN" syscalls 1000
	assert_line --partial 'called 500 times'
	run -2 poor-perf ask calls syscalls:sys_enter_getpgid --filter 'port == 1' -- true
	assert_output --regexp "no field 'port'; it has .* pid "
}

@test "calls counts a kernel function where there are kprobes, and otherwise says what works" {
	need_uprobes
	run poor-perf ask calls do_pipe2 -- "$KNOWN" pipes 1000
	if [[ -e /sys/kernel/tracing/kprobe_events ]]; then
		assert_line --partial 'called 1000 times'
	else
		assert_failure 1
		assert_output --regexp 'no kprobes.*tracepoint'
	fi
}

@test "a signal ends the recording, with an answer and without the probe" {
	need_uprobes
	local signal
	for signal in TERM HUP; do
		gated $signal "$KNOWN" calls 1000
		local worker=$PID
		start_asking --pid "$worker"
		kill -$signal "$PID"
		wait "$PID"
		has_no_probe "$PID"
		grep -q 'was not called' answer
	done
}

@test "the next run removes the probe of a killed run, and nobody else's" {
	need_uprobes
	THEIR_PROBE=poor_perf_test$$/call_test$$
	perf --buildid-dir /dev/null probe -q -x "$KNOWN" --add "${THEIR_PROBE/\//:}=never_called"
	start_asking
	local living=$PID
	rm log
	start_asking
	kill -KILL "$PID"
	wait "$PID" || true

	ask calls "$KNOWN:counted_function" -- true
	has_no_probe "$PID"
	grep -q "$THEIR_PROBE" $PROBES
	grep -q "poor_perf_$living/" $PROBES
	kill "$living"
	wait "$living"
}

@test "--cgroup and --pid keep to their own calls" {
	need_uprobes
	make_cgroup
	gated inside "$KNOWN" calls 400
	local inside=$PID
	echo "$inside" >"$CGROUP_DIR/cgroup.procs"
	start_asking --cgroup "$CGROUP"
	"$KNOWN" calls 77
	open_gate inside
	wait "$inside"
	kill "$PID"
	wait "$PID"
	grep 'called 400 times' answer

	rm log
	gated process "$KNOWN" calls 200
	start_asking --pid "$PID"
	"$KNOWN" calls 77
	open_gate process
	wait "$PID"
	grep 'called 200 times' answer
}

@test "allocations finds each page that was touched, as a fault and as kernel bytes" {
	ask allocations -- "$KNOWN" pages 2000
	assert_line --regexp '% +2000  known +touch_pages < main'
	assert_line --regexp "% +$((2000 * $(getconf PAGESIZE))) +2000  known .* touch_pages < main"
	ask allocations --kernel --limit 0 -- "$KNOWN" pipes 100
	assert_line --regexp '% +[0-9]+00 +100  known .*alloc_pipe_info'
	refute_output --partial faults
}

@test "retransmits are counted as the kernel counts them, with their cause and connection" {
	need_perf
	need_program nft
	need_program ip
	unshare --net true || missing "cannot make a network namespace"
	local port=$((20000 + $$ % 10000))
	cat >lossy <<-EOF
		ip link set lo up
		nft 'add table ip lossy
			add chain ip lossy in { type filter hook input priority 0; }
			add rule ip lossy in tcp dport $port tcp flags == syn quota until 70 bytes drop
			add rule ip lossy in tcp dport $port tcp flags & psh == psh quota until 170 bytes drop'
		"$KNOWN" talk $port
		awk '/^Tcp: [0-9]/ { print \$13 }' /proc/net/snmp >retransmitted
	EOF
	ask retransmits --filter "dport == $port" -- unshare --net sh -e lossy
	assert_between 4 "$(<retransmitted)" 9
	assert_line --regexp "^100\.0% +$(<retransmitted)  127\.0\.0\.1:[0-9]+ -> 127\.0\.0\.1:$port\$"
	assert_line --regexp '[0-9]  timeout: '
	assert_line --regexp ' 1  handshake: our SYN was'
}

@test "off-cpu finds ten sleeps, and how long they took" {
	ask off-cpu --output profile -- "$KNOWN" sleeps 10
	assert_line --regexp ' 10  blocked in a sleep$'
	assert_line --regexp ' 10  known .*do_nanosleep.* main'
	assert_between 190e6 "$(awk -F';' '/nanosleep/ { ns += $11 } END { printf "%.0f", ns }' profile)" 60e9
}

@test "--output saves a profile that every view reads" {
	ask allocations --user --output profile -- "$KNOWN" pages 1234
	run -0 poor-perf report folded profile
	assert_line --regexp 'main;touch_pages 1234$'
	local view
	for view in top why flame speedscope pprof; do
		poor-perf report $view profile >shown
		gzip -dcf shown | grep -q touch_pages
	done
	poor-perf report html profile >page
	poor-perf report diff profile profile >difference
	run -0 poor-perf report sessions profile
	assert_output --partial ask
}

@test "a recording that cannot be read is kept" {
	need_perf
	fake_perf <<-'EOF'
		[[ " $* " != *" script "* ]] && exec perf "$@"
	EOF
	run -1 poor-perf ask allocations --user --perf ./perf -- "$KNOWN" pages 100
	[[ $output =~ kept\ in\ (.*)$ ]]
	run -0 poor-perf report top "${BASH_REMATCH[1]}"
	assert_output --partial touch_pages
}

@test "the hardware questions are answered where there is hardware, or name what does work" {
	need_perf
	local question
	for question in cache-misses memory-stalls; do
		run poor-perf ask $question -- "$KNOWN" pages 20000
		if ((status == 0)); then
			assert_line --regexp ' events, from [0-9]+ samples'
		else
			assert_failure 1
			assert_output --regexp 'needs .*hardware counter.*poor-perf ask cpu'
		fi
	done
}

@test "the hardware questions rank by level and judge stalls, with cpu-clock in place of the counters" {
	need_perf
	fake_perf <<-'EOF'
		words=()
		for word; do
			case $word in
			L1-dcache-load-misses | LLC-load-misses | cycle_activity.stalls_mem_any | cycles)
				word="cpu-clock/name='$word'/" ;;
			l2* | mem_* | exe_activity.*) word=absent ;;
			esac
			words+=("$word")
		done
		exec env -u SYSFS_PATH perf "${words[@]}"
	EOF
	export SYSFS_PATH=/absent
	ask cache-misses --perf ./perf -- "$KNOWN" spin 100
	assert_output --regexp 'Level 1 misses.*spin_in_user_code.*Last-level misses.*spin_in_user_code'
	assert_regex "$stderr" 'left out of the answer: Level 2'
	ask memory-stalls --perf ./perf -- "$KNOWN" spin 100
	assert_line --regexp '^Yes: the CPU stalled on memory in (9.|10.)\..% '
}

@test "the command's exit status is passed on, after the answer" {
	need_perf
	run -7 poor-perf ask allocations -- sh -c 'exit 7'
	assert_line --partial 'User memory'
	run -127 poor-perf ask cpu -- no-such-command
}

@test "control bytes in a process's name are escaped in the answer" {
	cp "$KNOWN" $'a\033[2J;b'
	ask allocations --user -- ./$'a\033[2J;b' pages 100
	assert_line --regexp '100  a\\x1b\[2J;b +touch_pages'
	refute_regex "$stderr" $'\033'
}

@test "--dry-run prints the perf commands, and adds no probe" {
	need_uprobes
	ask calls "$KNOWN:counted_function" --dry-run -- touch ran
	assert_line --index 0 --regexp '^perf .*probe -x .* --add poor_perf_([0-9]+):call_[0-9]+=counted_function$'
	assert_line --index 1 --regexp '^perf record .* -- touch ran$'
	[[ $output =~ poor_perf_([0-9]+) ]]
	has_no_probe "${BASH_REMATCH[1]}"
	assert [ ! -e ran ]
}

@test "a program without a function, or with --kernel, is a usage error" {
	need_perf
	run -2 poor-perf ask calls "$KNOWN:"
	run -2 poor-perf ask calls "$KNOWN:main" --kernel
}

#!/usr/bin/env bats
# Real captures of every kind of stall and miss, from four kernels. Each has the verdicts that it must
# give, and in truth what the test program measured: "CULPRIT SUBJECT FROM_NS TO_NS".
# shellcheck disable=SC2016 # jq's variables

load ../helpers/common

REPLAY=$TOP/t/replay
KERNELS=(host stock rt arm64)

# Makes SCENE.json, which has a line for each kernel.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	ln -s "$REPLAY" replay
	poor-perf report why --json replay/*/*.capture >all 2>/dev/null
	grep '' replay/*/*.capture/truth | jq -Rr --slurpfile all all '
		capture("^(?<input>replay/(?<kernel>.*)/(?<name>.*).capture)/truth:(?<truth>.*)") |
		. as {$input, $kernel} | (.truth | split(" ") | map(tonumber)) as [$root, $subject, $from, $to] |
		"\(.name).json\t\({$kernel, $root, $from, $to, incidents: $all[0].incidents | map(select(.input == $input))})"' |
		awk -F'\t' '{ print $2 >$1 }'
}

# everywhere SCENE EXPECTED FILTER: for each kernel, the filter gives that of the stall that overlaps
# the staged one most. $scene has the truth, and all the incidents.
everywhere() {
	local actual
	actual=$(jq -rs '$ARGS.positional[] as $kernel | (.[] | select(.kernel == $kernel)) as $scene |
		$scene.incidents | max_by(([.end_ns, $scene.to] | min) - ([.start_ns, $scene.from] | max)) |
		"\($kernel): \('"$3"')"' "$BATS_FILE_TMPDIR/$1.json" --args "${KERNELS[@]}")
	assert_equal "$actual" "$(printf '%s\n' "${KERNELS[@]/%/": $2"}")"
}

# on_host SCENE EXPECTED FILTER
on_host() {
	local KERNELS=(host)
	everywhere "$@"
}

# root_is SCENE CAUSE FUNCTION: the staged culprit is blamed, in that function. The guests' programs
# have less inlined, so there it may be a caller.
root_is() {
	everywhere "$1" "$2 true true" '"\(.cause) \(.culprit.tid == $scene.root) \(.culprit |
		[.function] + (if $kernel == "host" then [] else .stack // "" | split(" > ") end) | any(. == "'"$3"'"))"'
}

@test "each capture gives exactly the verdicts that are stored with it" {
	captures=("$REPLAY"/*/*.capture)
	cat "${captures[@]/%//verdicts}" | diff - <("$REPLAY/verdicts" "${captures[@]}")
	for kernel in "${KERNELS[@]}"; do assert grep -q ^why: "$REPLAY/$kernel/inversion.capture/verdicts"; done
}

@test "every breakdown adds up to its stall" {
	run -0 jq -c '[.incidents[] | select(.breakdown != []) | (.breakdown | map(.ns) | add) == .length_ns] |
		[length > 80, all]' "$BATS_FILE_TMPDIR/all"
	assert_output '[true,true]'
}

@test "no capture names a task, a cgroup or a file but the tests' own and the system's" {
	cat "$REPLAY"/*/*.capture/{manifest,machine,trace,stacks,samples} | grep -Ev '^(enter|leave|function|state|expect):' >all
	{
		grep -oP ' (name|comm|thread)=\K\S+' all
		awk -F';' '/^[0-9]/ { print $4; print $9 }' all
	} | sort -u >names
	assert grep -qx servo names
	run -1 grep -Evx -f "$REPLAY/names" names
	run -1 grep -Evx '/|/other|/poor-perf-test' <(grep -oP ' \w*cgroup=\K\S+' all)
	run -1 grep -Ev '^/test/|/(libc\.so|ld-linux)' <(grep -oP '(;|@| file=)\K/[^ ;|@]+' all | sort -u)
}

@test "a real-time hog is named, with its function, from the trace and from samples alone" {
	root_is fifo realtime hog_spin
	everywhere fifo 'SCHED_FIFO 42' '.culprit | "\(.policy) \(.priority)"'
	everywhere fifo true '.length_ns / ($scene.to - $scene.from) | . > 0.99 and . < 1.02'
	root_is armed realtime hog_spin
	everywhere armed '[]' .breakdown
	KERNELS=(host)
	root_is cold realtime hog_spin
	root_is single-cpu realtime hog_spin
	root_is faults realtime hog_faults
}

@test "the policies are told apart" {
	on_host rr 'realtime SCHED_RR' '"\(.cause) \(.culprit.policy)"'
	on_host deadline 'realtime SCHED_DEADLINE true' '"\(.cause) \(.culprit.policy) \(.summary | test("by a deadline task"))"'
	on_host nice 'task -20 true' '"\(.cause) \(.culprit.nice) \(.culprit.tid == $scene.root)"'
	on_host overload 'overload true' '"\(.cause) \(.load.runnable > 100)"'
}

@test "two real-time tasks each get their time" {
	root_is two-tasks realtime hog_spin
	everywhere two-tasks '["second 50","first 60"]' '.breakdown[:2] | map("\(.comm) \(.priority)")'
}

@test "a parent and its short-lived children are one culprit, for the whole of their time" {
	everywhere family 'realtime true child true' \
		'"\(.cause) \(.culprit.pid == $scene.root) \(.culprit.child) \(.culprit.children > 10)"'
	everywhere family true '.start_ns <= $scene.from and .end_ns >= $scene.to'
}

@test "a real-time task's time in system calls is still its own, and the call is named" {
	on_host syscall 'realtime read <kernelmain>' '"\(.cause) \(.culprit.syscall) \(.culprit.file)"'
	on_host yield 'realtime sched_yield' '"\(.cause) \(.culprit.syscall)"'
}

@test "a flood on loopback is softirq load, with the softirq and its sender named, also from samples alone" {
	KERNELS=(host rt)
	everywhere softirq 'interrupts softirq NET_RX raised true' '"\(.cause) \(.culprit.name) \(.culprit.act) \(.culprit.pid == $scene.root)"'
	on_host softirq-sampled 'interrupts softirq NET_RX hog []' '"\(.cause) \(.culprit.name) \(.culprit.comm) \(.breakdown)"'

	# Linux 6.1 leaves such a flood to ksoftirqd, which the hog starves.
	KERNELS=(stock arm64)
	everywhere softirq 'realtime true' '"\(.cause) \(.culprit.tid == $scene.root)"'
}

@test "a storm of timers is that interrupt and its handler, and not the light loop beside it" {
	on_host timers 'interrupts timerfd_tmrproc true' '"\(.cause) \(.culprit.function) \(.breakdown | any(.comm == "light"))"'
}

@test "the threads that waited are named as victims, and a hostile name stays text" {
	on_host victim true '.victims | any(.comm == "patient")'
	on_host hostile-name 'a;b\x0a\x1b[31m) R 1' .culprit.comm
}

@test "a trace that begins at the trigger says what it missed" {
	on_host armed-trace 'realtime false true' '"\(.cause) \(.exact) \(.breakdown[0].pid == $scene.root)"'
	on_host armed-trace true '.breakdown[] | select(.name == "not traced") | .ns >= 50e6'
}

@test "each of thirty stalls in one session is profiled" {
	on_host thirty "$(printf 'realtime hog%d hog_spin;' {1..30})" \
		'$scene.incidents | map("\(.cause) \(.culprit.comm) \(.culprit.function);") | add'
}

@test "an expected load makes no stall, and an intruder beside it makes one" {
	on_host expect '["realtime true hog_spin"]' \
		'$scene.incidents | map("\(.cause) \(.culprit.pid == $scene.root) \(.culprit.function)")'
	cp -r "$REPLAY/host/expect.capture" c && chmod -R u+w c
	sed -i '/^expect:/{p;s/=.*/=intruder/}' c/manifest
	run -0 --separate-stderr poor-perf convert c
	refute_output --partial stall:

	# The same trace has stalls if the load is not expected.
	sed -i '/^expect:.*lo?d/d' c/manifest
	run -0 --separate-stderr poor-perf report why --json c
	assert_equal "$(jq -c '.incidents | [length > 5, (map(.culprit.comm) | unique)]' <<<"$output")" '[true,["load"]]'
}

@test "a burst is named for a watched thread, and for a real-time heartbeat without a sample" {
	root_is burst realtime burst_work
	everywhere burst 'thread servo 80' '"\(.source) \(.subject.thread) \(.subject.priority)"'
	root_is priority realtime burst_work
	everywhere priority 'priority null' '"\(.source) \(.subject)"'
	KERNELS=(host)
	root_is poller realtime burst_work
	root_is longest realtime burst_work
	everywhere longest longest .source
	everywhere seconds '[true,false,true]' '[.length_ns > 1.59e9, .ongoing, .breakdown[0].tid == $scene.root]'
}

@test "an inversion names the waiter, the holder and the one between" {
	root_is inversion inversion rebuild_grid
	everywhere inversion '["servo","logger","mapper"]' '.chain | map(.thread)'
	on_host inversion '["publish","flush_queue","rebuild_grid"]' '.chain | map(.function)'
}

@test "a priority-inheritance mutex is a wait for its owner, on this CPU or another" {
	root_is inheritance blocked flush_queue
	root_is inheritance-across blocked flush_queue
	everywhere inheritance 'pi_mutex 10' '"\(.chain[0].wait) \(.culprit.priority)"'
}

@test "a holder that sleeps, an overrun and a timer's slack are told apart" {
	root_is holder-sleeps blocked flush_queue
	everywhere holder-sleeps '["mutex","sleep"]' '.chain | map(.wait)'
	root_is overrun own solve_kinematics
	everywhere slack timer .cause
	everywhere overrun true '[.start_ns, .end_ns] == [$scene.from, $scene.to]'
}

@test "a late cycle is timed as the loop timed it, and has its cause, whatever the loop waits in" {
	timed='(.length_ns / ($scene.to - $scene.from) - 1 | fabs) < 0.05'
	late='"\(.source) \(.cause) \(.culprit.function) \('"$timed"') \($scene.incidents | length)"'
	for wait in absolute wall-clock poll epoll futex pipe yield twice twice-alike; do
		on_host cycle-$wait 'cycle own replan true 1' "$late"
	done
	on_host cycle-timerfd 'cycle blocked settle true 1' "$late"
	on_host cycle-mutex 'cycle blocked list_controllers true 1' "$late"
	on_host cycle-full-pipe 'cycle blocked rotate_file true 1' "$late"
	on_host cycle-stop 'blocked stopped resumed' '"\(.cause) \(.culprit.wait) \(.culprit.act)"'
	on_host cycle-absolute '5000000 5000000 true' '.cycle | "\(.period_ns) \(.deadline_ns) \(.usual_ns < 2e5)"'
	on_host burst null .cycle
}

@test "what a loop does in every cycle is not why one was late" {
	cp -r "$REPLAY/host/cycle-yield.capture" c && chmod -R u+w c
	sed -i '/ cycle: /s/usual_ns=[0-9]*/usual_ns=4000000/' c/manifest
	run -0 --separate-stderr poor-perf report why --json c
	assert_equal "$(jq -r '.incidents[0] | "\(.breakdown[0].kind) \(.cause)"' <<<"$output")" 'own throttled'
}

@test "waits for a disk, in a major fault and for mmap_lock are told apart" {
	on_host disk 'disk write_log' '.chain[0] | "\(.wait) \(.function)"'
	on_host fault 'major_fault read_table' '.breakdown | map(select(.kind == "blocked"))[0] | "\(.wait) \(.function)"'
	on_host mmap-lock 'mmap_lock grow_buffer true' '"\(.chain[0].wait) \(.chain[0].function) \(.chain[1].tid == $scene.root)"'
}

@test "a spent quota is given with its cgroup and its limit, also for a thread that has ended" {
	limit='"\(.cause) \(.culprit.limited_cgroup) \(.culprit.quota_us) \(.culprit.period_us)"'
	everywhere quota 'throttled /poor-perf-test 20000 100000' "$limit"
	on_host quota-ended 'throttled /poor-perf-test 20000 100000' "$limit"
}

@test "a thread on a CPU that is not traced has no verdict but unknown" {
	on_host untraced 'unknown null false' '"\(.cause) \(.culprit) \(.exact)"'
	assert grep -q '^try: the trace does not cover it: see that --cpu' "$REPLAY/host/untraced.capture/verdicts"
}

# acted SCENE CAUSE ACT FUNCTION
acted() {
	local KERNELS=(host)
	root_is "party-$1" "$2" "$4"
	on_host "party-$1" "$3" .culprit.act
}

@test "whoever spent the quota or the real-time budget is named, and not who ran meanwhile" {
	acted quota throttled spent mark_heap
	on_host party-quota '/poor-perf-test 20000' '.culprit | "\(.limited_cgroup) \(.quota_us)"'
	acted fair-server throttled spent hog_spin
	on_host party-fair-server 'fair_server null' '"\(.mechanism) \(.culprit.quota_us)"'
	on_host cycle-yield null .culprit.act
}

@test "whoever kept the disk busy, sent the interrupts or forked is named" {
	acted disk blocked io dump_backup
	acted tlb interrupts sent trim_heap
	on_host party-tlb 'tlb_flush madvise' '"\(.mechanism) \(.culprit.syscall)"'
	acted copy-on-write own forked open_browser
	on_host party-copy-on-write 'cow true false' '"\(.mechanism) \(.advice | test("posix_spawn")) \(.advice | test("mlock"))"'
}

@test "a thread that was stopped or frozen is said to be, and by whom" {
	acted stop blocked stopped pause_container
	acted freeze blocked froze write_file
	acted freeze-v1 blocked resumed write_file
	on_host party-stop 'thread stopped' '"\(.source) \(.culprit.wait)"'
	for scene in freeze freeze-v1; do on_host party-$scene 'thread frozen' '"\(.source) \(.culprit.wait)"'; done
}

@test "a chain goes on through loopback, timed retries, a new thread and a kworker" {
	acted loopback blocked null answer_query
	acted retries blocked null crunch
	acted new-thread inversion null hog_spin
	acted kworker inversion null hog_spin
	on_host party-kworker all_cpus '.chain[0].work'
}

@test "an inversion is found on a lock without a name, and a read-write lock is no mutex" {
	acted own-lock inversion null rebuild_grid
	acted rwlock inversion null rebuild_grid
	on_host party-rwlock 'rwlock false' '"\(.chain[0].wait) \(.advice | test("give that mutex"))"'
}

@test "a wait for the CPU is not dropped with the innocent sleep before it" {
	acted wait-then-hog realtime null hog_spin
	on_host party-wait-then-hog 1 '$scene.incidents | length'
}

@test "a thread has the name that it had in the stall, and is called by that first" {
	acted renamed realtime null hog_spin
	on_host party-renamed true '.summary | test("task: intruder \\(thread [0-9]+ of loop, pid ")'
}

@test "a mechanism is named, and a spinning thread is not said to do its own work" {
	on_host party-rcu 'blocked rcu quiesce' '"\(.cause) \(.mechanism) \(.culprit.function)"'
	on_host party-spinning 'blocked spin read_counters' '"\(.cause) \(.mechanism) \(.culprit.function)"'
}

@test "a late line from a container is about the thread that wrote it, or about none" {
	acted container blocked null crunch
	assert grep -q 'stall: .* tid=1$' "$REPLAY/host/party-container.capture/manifest"
	cp -r "$REPLAY/host/party-container.capture" c && chmod -R u+w c
	sed -i '/inner_tid=/d' c/machine
	run -0 poor-perf convert c
	assert_output --partial "ignoring 'late tid=1': the host's thread with that id did not run then"
	refute_output --partial stall:
}

@test "no advice is to do what is already so" {
	cp -r "$REPLAY/host/party-copy-on-write.capture" c && chmod -R u+w c
	sed -i '/^waking: .* new=1/d' c/trace
	sed -i -E 's/(do_wp_page|wp_page_copy|[a-z_]*flush_tlb[a-z_]*|smp_call_function[a-z_]*|on_each_cpu[a-z_]*)/other/g' c/stacks
	tid=$(sed -n 's/.*subject: pid=[0-9]* tid=\([0-9]*\).*/\1/p' c/manifest)
	sed -i "\$i thread: tid=$tid name=loop locked=1" c/machine
	run -0 poor-perf report why c
	assert_line --regexp '^  try +its memory is locked already'
	run -1 grep -l -- '^try: .*--cpu all' "$REPLAY"/*/{party,cycle}-*.capture/verdicts
}

#!/usr/bin/env bats
# poor-perf stat --input: the figures, from perf output that is written to perf's specification.

load ../helpers/common
load ../helpers/counting

figures() {
	run -0 --separate-stderr poor-perf stat --csv --input "$FIXTURES/stat/$1" "${@:2}"
}

@test "IPC, utilisation and branch misses are derived for each interval and in total" {
	figures cpu.csv
	assert_cell ipc 2.00 '^1\.000'
	assert_cell ipc 0.50 '^2\.000'
	assert_cell ipc 0.88
	assert_cell utilisation_percent 75.0
	assert_cell branch_miss_percent 1.00 '^1\.000'
	assert_cell context_switches 42
	assert_equal "${#lines[@]}" 4
}

@test "what was not supported or not counted is missing in every format, never 0" {
	figures cpu.csv
	assert_cell page_faults ''
	assert_cell branch_misses '' '^2\.000'
	assert_cell branch_miss_percent '' '^2\.000'

	run -0 --separate-stderr poor-perf stat --input "$FIXTURES/stat/cpu.csv"
	assert_line --regexp '^ +2\.000 .* 0\.50 +- +- '
	refute_output --partial faults
	assert_regex "${stderr?}" 'not measured: .*page_faults'

	need_program jq
	poor-perf stat --json --input "$FIXTURES/stat/cpu.csv" >counts.json
	run -0 jq -c '[.type, .page_faults, .branch_misses, .events["page-faults"].supported]' counts.json
	assert_line --index 1 '["interval",null,null,false]'
	assert_line --index 2 '["total",null,4000000,false]'
}

@test "the share counted is shown when events were multiplexed" {
	figures cache.csv
	assert_cell counted_percent 57.00
	need_program jq
	poor-perf stat --json --input "$FIXTURES/stat/cpu.csv" >counts.json
	run -0 jq '.events.cycles.counted_percent + 0' counts.json
	assert_regex "${lines[*]}" '^100(\.0)? 50(\.0)? 75(\.0)?$'
}

@test "decimal commas give the same figures, even with a comma as the separator" {
	figures cpu.csv
	local expected=$output
	sed -E 's/([0-9])\.([0-9]{2}),/\1,\2,/g' "$FIXTURES/stat/cpu.csv" >commas.csv
	grep -q '500,00,msec' commas.csv
	run -0 --separate-stderr poor-perf stat --csv --input - <commas.csv
	assert_output "$expected"
}

@test "a hybrid machine's split events are added" {
	figures hybrid-machine.csv
	assert_cell cycles 4000
	assert_cell ipc 1.50
}

@test "a hybrid CPU has no ratio of two events that different kinds of core count" {
	printf '%s,,%s/%s/,1000,100.00,,\n' \
		1000 cpu_core L1-dcache-loads 9000 cpu_atom L1-dcache-loads \
		500 cpu_core L1-dcache-load-misses '<not supported>' cpu_atom L1-dcache-load-misses \
		100 cpu_core LLC-loads 300 cpu_atom LLC-loads \
		30 cpu_core LLC-load-misses 10 cpu_atom LLC-load-misses >saved
	run -0 --separate-stderr poor-perf stat cache --csv --input saved
	assert_cell l1_hit_percent ''
	assert_cell llc_hit_percent 90.00
	sed '/cpu_core/s/^/CPU0,/; /cpu_atom/s/^/CPU1,/' saved >per-cpu
	run -0 --separate-stderr poor-perf stat cache --csv --input per-cpu
	assert_cell l1_hit_percent 50.00 '^total.*CPU0'
}

@test "the two kinds of core of a 32-bit ARM board are added" {
	printf '%s,,armv7_cortex_%s/cpu_cycles/,1000,100.00,,\n' 100 a7 300 a15 >saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_cell cycles 400
}

@test "a thread that moved between kinds of core is not counted twice" {
	figures hybrid-thread.csv
	assert_cell cycles 3800000000
	assert_cell ipc 2.00
	assert_cell counted_percent 100.00
}

@test "the cache set gives hit rates and misses per thousand instructions" {
	figures cache.csv cache
	assert_cell l1_hit_percent 95.00
	assert_cell llc_hit_percent 90.00
	assert_cell misses_per_1000_instructions 5.00

	# The generic events are of level 2 on AMD, and of level 1 on ARM.
	grep -v LLC "$FIXTURES/stat/cache.csv" >generic.csv
	run -0 --separate-stderr poor-perf stat cache --csv --input generic.csv
	assert_cell llc_hit_percent ''
}

@test "memory bandwidth is for each socket, and perf's MiB are not multiplied by 64 again" {
	figures memory-intel.csv memory
	assert_cell read_mb_per_second 2097.2 '^total.*S0'
	assert_cell total_mb_per_second 3145.7 '^total.*S0'
	assert_cell write_bytes 5242880 '^total.*S1'
}

@test "raw CAS counts are 64 bytes each, and have no rate until the duration is known" {
	figures memory-amd.csv
	assert_cell read_bytes 1280000000
	assert_cell read_mb_per_second ''
	assert_regex "$stderr" 'give --duration'
	figures memory-amd.csv --duration 2
	assert_cell read_mb_per_second 640.0
	assert_cell write_mb_per_second 160.0
}

@test "top-down names the bottleneck, at level 2 where there is one" {
	figures topdown-slots.csv topdown
	assert_line 'total,1.000000,20.0,10.0,15.0,55.0,5.0,15.0,9.0,1.0,10.0,5.0,40.0,15.0,memory_bound,100.00'
	figures topdown-skylake.csv topdown
	assert_line 'total,,S0-D0-C0,25.0,10.0,45.0,20.0,,,,,,,,,frontend_bound,100.00'
}

@test "top-down is read from perf's metrics too, averaged over time" {
	figures topdown-metrics.csv topdown
	assert_cell backend_bound_percent 45.0
	assert_cell bottleneck core_bound
	figures topdown-only.csv
	assert_cell bottleneck bad_speculation '^1\.000'
	assert_cell retiring_percent 30.0 '^total.*S0'
}

@test "a line with a damaged running time is passed over, and makes up no cgroup" {
	printf '%s\n' 3,,page-faults,1000,100.00,, 4,,page-faults,n/a,100.00,, >saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_cell page_faults 3
	refute_output --partial cgroup
	assert_regex "$stderr" 'passed over 1 '
}

@test "runs appended to one file are added up" {
	printf '# started on Monday\n\n%s,,page-faults,1000,100.00,,\n' 3 4 >saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_cell page_faults 7
}

@test "gzip, UTF-16, other line ends and a byte order mark change no figure" {
	local save
	grep -v '^#' "$FIXTURES/stat/cpu.csv" >clean
	poor-perf stat --csv --input clean >expected
	for save in gzip 'iconv -t UTF-16' 'sed s/$/\r/' 'tr \n \r' 'sed 1s/^/\xef\xbb\xbf/'; do
		$save <clean >saved
		run -1 cmp -s clean saved
		run -0 --separate-stderr poor-perf stat --csv --input saved
		assert_output "$(<expected)"
		refute_regex "$stderr" 'passed over'
	done
	printf '\3757zXZ\0' >saved
	run -1 poor-perf stat --input saved
	assert_output 'poor-perf: saved is packed with xz; unpack it first, or use gzip'
}

@test "stray lines and a cut last line are reported, and the rest is read" {
	printf '5,,page-faults,1000,100.00,,\nmake: done\n6,,cyc' >saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_cell page_faults 5
	refute_output --partial cyc,counted
	assert_regex "$stderr" '2 line.*line 2'
}

@test "names stay text in a table and in CSV" {
	printf '1.000000000;5;;faults;=a,"b\033[2J;1000;100.00;;\n' >saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_output --partial ',"'\''=a,""b\x1b[2J",'
	run -0 --separate-stderr poor-perf stat --input saved
	refute_output --partial $'\033'
}

@test "input that cannot be shown is refused with the reason" {
	run -1 poor-perf stat --input absent
	assert_output --partial 'cannot open absent'
	run -1 poor-perf stat --input /dev/null
	assert_output --partial 'perf stat -x,'
	run -1 poor-perf stat --input /dev/zero
	assert_output --partial 'longer than'
	run -1 poor-perf stat memory --input "$FIXTURES/stat/cpu.csv"
	assert_output --partial "none of the events of the set 'memory'"
	seq -f '1,,event%g,1,100.00,,' 300 >many
	run -1 poor-perf stat --input many
	assert_output --partial 'more than 256 events'
	run -2 poor-perf stat --input many --output many
	assert [ -s many ]
}

@test "--per-thread output for the whole machine gives each thread its count, whatever its name" {
	local names=(systemd-1 kworker/0:1-events-47 'Web Content-812' 7-9 1.5-10 CPU0-11 S0-12 sh-{20..520})
	for i in "${!names[@]}"; do
		echo "${names[i]},$((i + 1)),,page-faults,1000,100.00,,"
	done >saved
	echo 'idle-600,<not counted>,,page-faults,0,100.00,,' >>saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	refute_regex "$stderr" 'passed over'
	assert_equal "$(paste -d, <(cell where) <(cell page_faults) | grep -v ',$')" \
		"$(sed '$d' saved | cut -d, -f1,2)"
}

@test "a command that ends within its first interval is counted once, with or without --summary" {
	echo '     0.002000000|1000||syscalls:sys_enter_getpgid|1000|100.00||' >saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_cell syscalls:sys_enter_getpgid 1000
	echo '         summary|1000||syscalls:sys_enter_getpgid|1000|100.00||' >>saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_cell syscalls:sys_enter_getpgid 1000
	refute_regex "$stderr" 'passed over'
}

@test "task-clock without a unit is in nanoseconds or milliseconds, as its running time shows" {
	local count
	for count in 500000000:250000000 500.000000:250.000000; do
		printf '%s.000000000,%s,,task-clock,%s,100.00,,\n' 1 '<not counted>' 0 \
			2 "${count%:*}" 500000000 3 "${count#*:}" 250000000 >saved
		run -0 --separate-stderr poor-perf stat --csv --input saved
		assert_cell cpu_ms 500.00 '^2\.000'
		assert_cell cpu_ms 750.00
		assert_cell utilisation_percent 25.0
	done
}

@test "a run's length is perf 7's tool/duration_time/, and never its rounded CPUs_utilized" {
	echo '140.00,msec,task-clock,140000000,100.00,0.1,CPUs  CPUs_utilized' >saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_cell seconds ''
	echo '1000000000,,tool/duration_time/,1,100.00,,' >>saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_cell utilisation_percent 14.0
}

@test "the runs of -r 0 are added up, but not an event that is in two groups" {
	printf 'CPU%s;%s;;%s;1000;100.00;;\n' 0 1 faults 1 2 faults 0 10 cs 1 20 cs >once
	cat once once once >saved
	run -0 --separate-stderr poor-perf stat --csv --input saved
	assert_cell context_switches 30 '^total.*CPU0'
	assert_cell page_faults 6 '^total.*CPU1'
	refute_regex "$stderr" repeat

	local events
	for events in 'faults cs faults branches' 'faults faults cs' 'faults cs faults cs cycles' \
		'faults cs faults'; do
		tr ' ' '\n' <<<"$events" | sed 's/.*/5;;&;1000;100.00;;/' >saved
		run -0 --separate-stderr poor-perf stat --csv --input saved
		assert_cell page_faults 5
		assert_regex "$stderr" 'repeat an event'
	done
}

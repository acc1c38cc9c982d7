#!/usr/bin/env bats
# poor-perf stat without the real perf: its choice of events, and what it refuses.

load ../helpers/common
load ../helpers/counting

@test "a set uses the first of its event lists that perf supports" {
	fake_perf <<-EOF
		case "\$*" in
		*PipelineL1*) cat "$FIXTURES/stat/topdown-metrics.csv" ;;
		*cas_count_read/*) cat "$FIXTURES/stat/memory-intel.csv" ;;
		*cpu_core*) echo 'event syntax error' >&2; exit 129 ;;
		*) echo '<not supported>;;slots;0;100.00;;' ;;
		esac
	EOF
	run -0 --separate-stderr poor-perf stat topdown --csv --perf ./perf
	assert_regex "${stderr?}" ' -M PipelineL1,PipelineL2 '
	assert_cell bottleneck core_bound
	run -0 --separate-stderr poor-perf stat memory --csv --perf ./perf
	assert_regex "$stderr" ' --per-socket -a'
	assert_cell read_mb_per_second 21.0 '^total.*S1'
}

@test "options that cannot work together are usage errors" {
	local words
	for words in 'nonsense' 'cpu sleep 1' '--csv --json' '--user --kernel' '--interval 1ms' '--' \
		'--pid 1 --cpu 0' '--pid 1,x' '--per-cpu -- true' 'sched --user' 'memory --pid 1' \
		'memory --per-cpu' '--input saved --per-cpu' '--duration never'; do
		# shellcheck disable=SC2086
		run -2 poor-perf stat $words
	done
	run -1 poor-perf stat --pid 2147483647
	assert_output --partial 'no process'
}

@test "topdown takes metrics that had no turn in the trial, but not those of an absent event" {
	cat >perf <<-'EOF'
		#!/bin/sh
		case $* in *PipelineL1*) ;; --version) exit 0 ;; *) exit 1 ;; esac
		echo "$COUNT;;ex_ret_ops;0;0.00;;%  retiring"
		printf ';;;;;;%%slots  %s\n' frontend_bound backend_bound bad_speculation
	EOF
	chmod +x perf
	COUNT='<not counted>' run -0 poor-perf stat topdown --perf ./perf --dry-run
	assert_output --partial '-M PipelineL1,PipelineL2'
	COUNT='<not supported>' run -1 poor-perf stat topdown --perf ./perf --dry-run
	assert_output --partial 'needs hardware counters'
}

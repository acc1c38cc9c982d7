#!/usr/bin/env bats
# report speedscope and report pprof, read back by jq and go tool pprof.

load ../helpers/common
load ../helpers/visual

need_pprof() {
	need_view pprof
	need_program go
}

pprof() {
	HOME=$PWD go tool pprof "$@"
}

# "COUNT NAME" for each function with samples of its own, as pprof and as report top count them.
pprof_top() {
	pprof -top -nodefraction=0 "$@" | awk '$2 ~ /%$/ && $1 != "flat" && $1 { print $1, $6 }' | sort
}

report_top() {
	poor-perf report top "$@" | awk '{ sum[$5] += $1 } END { for (n in sum) print sum[n], n }' | sort
}

@test "go tool pprof counts what report top counts" {
	need_pprof
	stall_session >profile
	poor-perf report pprof profile >profile.pb.gz
	run -0 pprof_top profile.pb.gz
	assert_output "$(report_top profile)"
	run -0 pprof -top -cum -sample_index=cpu profile.pb.gz
	assert_line --regexp '1000ms +50.00% +main$'
	assert_output --partial 'Duration: 999ms'
}

@test "go tool pprof selects by the host, session and cpu labels, cpu 0 included" {
	need_pprof
	{ stall_session && damaged_session; } | poor-perf report pprof >profile.pb.gz 2>stderr
	grep -q 'only samples are exported' stderr
	run -0 pprof_top -tagfocus='cpu=^0$' profile.pb.gz
	assert_output '1000 default_idle'
	run -0 pprof_top -tagfocus='session=^2$' profile.pb.gz
	assert_output $'25 [libdsp.so]\n25 clear_page\n50 lex'
	run -0 pprof_top -tagfocus=host=web1 -focus=parse profile.pb.gz
	assert_output '300 lex'
}

@test "random stacks come back from go tool pprof as they went in" {
	need_pprof
	for seed in 1 2 3; do
		random_stacks $seed | tr -d '<>' >stacks
		poor-perf report pprof stacks >profile.pb.gz
		pprof -traces profile.pb.gz | awk '
			/^-+\+/ { if (count) print process ";" stack, count; count = 0 }
			$1 == "process:" { process = $2 }
			NF == 1 && count { stack = $1 ";" stack }
			NF == 2 && $1 ~ /^[0-9]+$/ { count = $1; stack = $2 }' | sort >back
		diff <(poor-perf report folded stacks | sort) back
	done
}

@test "wall-clock time reaches pprof as time, with its state" {
	need_pprof
	waiting_session | poor-perf report pprof >profile.pb.gz
	run -0 pprof_top -tagfocus=state=blocked profile.pb.gz
	assert_output '600ms nap'
}

@test "pprof output is refused on a terminal" {
	need_view pprof
	need_program script
	echo 'app;main 1' >stacks
	run -2 script -qec 'poor-perf report pprof stacks' /dev/null
	assert_output --partial 'will not be written to a terminal'
}

@test "speedscope gets a profile for each CPU, or each thread, with the samples in order" {
	need_view speedscope
	need_program jq
	# shellcheck disable=SC2016
	local outline='.shared.frames as $frames | .profiles[] |
		"\(.name): \([.samples[] | $frames[last].name] | join(" ")) \(.weights) \(.unit)"'
	run -0 jq -r "$outline" <(stall_session | poor-perf report speedscope)
	assert_output - <<-EOF
		web1, session 1, cpu 0: default_idle [1000] none
		web1, session 1, cpu 1: walk lex spin walk [100,300,400,200] none
	EOF
	run -0 jq -r "$outline" <(waiting_session | poor-perf report speedscope 2>/dev/null)
	assert_output 'session 1, thread 20 (app): compute nap [200000000,600000000] nanoseconds'
}

@test "hostile names stay text in both exports" {
	need_view speedscope
	need_program jq
	need_pprof
	hostile_session >hostile
	poor-perf report speedscope hostile | jq -r '.shared.frames[].name' >names
	poor-perf report pprof hostile >profile.pb.gz
	pprof -raw profile.pb.gz >raw
	for file in names raw; do
		refute_raw_bytes $file
		grep -qF "$HOSTILE" $file
	done
}

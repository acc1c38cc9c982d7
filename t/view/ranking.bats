#!/usr/bin/env bats
# report causes, and the options that choose stalls. t/bench/night says what its profile has.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common
load ../helpers/visual

REPLAY=$TOP/t/replay/host

setup_file() {
	"$TOP/t/bench/night" >"$BATS_FILE_TMPDIR/night.txt"
	"$TOP/t/bench/night" -v fixed=1 -v seed=1 >"$BATS_FILE_TMPDIR/fixed.txt"
}

setup() {
	common_setup
	NIGHT=$BATS_FILE_TMPDIR/night.txt
	FIXED=$BATS_FILE_TMPDIR/fixed.txt
}

# causes FILTER OPTION...
causes() {
	poor-perf report causes --json "${@:2}" 2>/dev/null | jq -r "$1"
}

@test "a night's five causes come first, by the time that they cost, with their periods" {
	run -0 causes '.causes[:5][] | "\(.cause) \(.culprit | .comm // .name) \(.period_ns / 1e8 | round)"?' "$NIGHT"
	assert_output $'blocked shipper 200\ninversion mapper 600\nrealtime backup 3000\ninterrupts irq 24 70'
	run -0 causes '"\(.causes[3] | "\(.cause) \(.period_ns)") \([.causes[5:][].period_ns] | unique) \([.causes[].incidents] | add) \(.watched_ns) \(.blind_ns)"' "$NIGHT"
	assert_output 'own null [null] 10000 36000000000000 0'
}

@test "the table fits on a screen, and says when a cause began or ended" {
	run -0 poor-perf report causes "$NIGHT"
	assert [ "${#lines[@]}" -le 22 ]
	assert_line --index 0 'stalls    total  longest    every  worst  late, and cause'
	assert_line --index 1 --regexp ' 8.00 ms   20.0 s +[0-9]+  servo, blocked: on a pipe in log_line, while shipper ran compress_log$'
	assert_line --regexp 'servo, realtime: backup in copy. \(began at 2026-03-02 02:00:00\)$'
	assert_line --regexp 'irq 24 in poll. \(ended at 2026-03-01 22:59:5.\)$'
	assert_line --regexp ' 197 other causes$'
	assert_line 'watched for 600 min'
	assert_equal "$(grep -cE 'began|ended' <<<"$output")" 2
}

@test "each row names its worst stall, which report why opens" {
	read -r number longest < <(causes '.causes[2] | "\(.worst.stall) \(.longest_ns)"' "$NIGHT")
	run -0 poor-perf report why --json --stall "$number" "$NIGHT"
	assert_equal "$(jq -r '.incidents[] | "\(.stall) \(.length_ns) \(.culprit.comm)"' <<<"$output")" "$number $longest backup"
}

@test "--sort ranks by the longest or the count" {
	assert_equal "$(causes '.causes[0].culprit.comm' --sort longest "$NIGHT")" backup
	assert_equal "$(causes '.causes[0].culprit.name' --sort count "$NIGHT")" 'irq 24'
	run -2 poor-perf report causes --sort size "$NIGHT"
	assert_output --partial 'use total, longest or count'
}

@test "hosts share a row, and keep their period" {
	"$TOP/t/bench/night" -v host=rack2 -v seed=2 -v stalls=1 >other.txt
	run -0 causes '.causes[1] | "\(.hosts) \(.incidents) \(.period_ns / 1e9 | round)"' "$NIGHT" other.txt
	assert_output '2 1200 60'
}

@test "equal bursts of real captures are one row" {
	run -0 causes '.causes[] | "\(.cause) \(.incidents)"' "$REPLAY"/{fifo,rr,syscall,yield}.capture
	assert_output 'realtime 4'
}

@test "--before tells what is gone and what is worse, and marks chance" {
	run -0 causes '.causes[] | select(.subject.comm == "servo") | "\(.cause) \(if .within_chance then "chance" else .change end)"' --before "$NIGHT" "$FIXED"
	assert_line --index 0 'blocked gone'
	assert_line --index 1 'own worse'
	assert_equal "$(grep -c chance <<<"$output")" 3
	run -0 poor-perf report causes --realtime --before "$FIXED" "$NIGHT"
	assert_line --regexp '^new +- +- +14[0-9] +1\.1[0-9] s  servo, blocked: '
	assert_line --regexp '^(same|better|worse)\? +60 +900 ms +60 +900 ms  servo, inversion: '
}

@test "rates are over the time that was seen" {
	sed '/ 2026-03-02 0[1-6]:/{/watched:/!d}' "$NIGHT" >half.txt
	assert_equal "$(causes '.causes[] | select(.cause == "inversion") | "\(.change) \(.within_chance)"' --before "$NIGHT" half.txt)" 'better false'
	echo '# 2026-03-02 01:00:00: blind: start_ns=1 end_ns=18000000000001 reason=perf wall_ns=1772413200000000000 host=rack1' >>half.txt
	assert_equal "$(causes '.causes[] | select(.cause == "inversion") | .within_chance' --before "$NIGHT" half.txt)" true
}

@test "a profile that does not say when its watch ended is taken to its last message" {
	grep -v ' watched: ' "$NIGHT" >old.txt
	run -0 poor-perf report causes old.txt
	assert_line 'watched for at least 600 min'
	assert_line --partial 'began at 2026-03-02 02:00:00'
	run -1 poor-perf report causes --before "$REPLAY/fifo.capture" old.txt
	assert_output --partial 'tells of no time that was watched'
}

@test "--longer-than and --realtime leave stalls out, in every view of stalls" {
	assert_equal "$(causes '[.causes[].subject.comm] | unique[]' --realtime "$NIGHT")" servo
	assert_equal "$(causes '[.causes[].cause] | join(" ")' --longer-than 10ms "$NIGHT")" 'inversion realtime'
	assert_equal "$(poor-perf report why --json --longer-than 41.5ms "$NIGHT" | jq '.incidents | length')" 48
	need_view trace
	assert_equal "$(poor-perf report trace --longer-than 41.5ms "$NIGHT" 2>/dev/null | grep -c shipper)" 0
	run -2 poor-perf report top --realtime "$NIGHT"
}

@test "--fail exits 3 for a stall that passes the filters, and 4 for blind time" {
	run -3 poor-perf report causes --fail "$NIGHT"
	run -3 poor-perf report why --fail --summary --realtime "$NIGHT"
	run -0 poor-perf report why --fail --longer-than 1s "$NIGHT"
	cp "$NIGHT" blind.txt
	echo '# 2026-03-02 01:00:00: blind: start_ns=1 end_ns=9000 reason=perf' >>blind.txt
	run -4 poor-perf report causes --fail --longer-than 1s blind.txt
	assert_line --partial 'blind for 9.00 us'
	run -0 poor-perf report causes --longer-than 1s blind.txt
}

@test "a profile without samples gives its stalls' stacks, by time" {
	poor-perf convert "$REPLAY/inversion.capture" | grep '^#' >thread.txt
	run -0 --separate-stderr poor-perf report top --by function thread.txt
	assert_line --index 1 --regexp '^39935574 +97.6.* rebuild_grid .*39.9 ms$'
	assert_regex "$stderr" 'these are the stacks of the stalls'
	run -0 --separate-stderr poor-perf report folded thread.txt
	assert_line 'mapper;clone3;start_thread;come_between;rebuild_grid 39935574'
	need_view flame
	run -0 --separate-stderr poor-perf report flame thread.txt
	assert_output --partial '39.9 ms'
	poor-perf convert "$REPLAY/inheritance.capture" | grep '^#' >fixed.txt
	run -0 --separate-stderr poor-perf report diff thread.txt fixed.txt
	assert_line --regexp 'rebuild_grid +39.9 ms +0 s'
}

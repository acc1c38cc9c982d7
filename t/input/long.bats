#!/usr/bin/env bats
# Long profiles: memory does not grow with them, results stay exact, and limits are told.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

export LC_ALL=C

long_profile() { "$TOP/t/bench/long-profile" "$@"; }
say() { printf '# 2026-03-02 08:15:40: %s\n' "$@"; }

# Writes the report to the file "out". AddressSanitizer would hold on to what was freed.
peak_kib() {
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:quarantine_size_mb=1 \
		/usr/bin/time -f %M -o peak poor-perf report "$@" >out 2>err || return
	cat peak
}

# assert_level SHAPE MIB VIEW...: twice the input takes less than a quarter more memory.
assert_level() {
	local once twice
	need_program /usr/bin/time
	long_profile "$1" "$2" >once
	long_profile "$1" $(($2 * 2)) >twice
	once=$(peak_kib "${@:3}" once)
	twice=$(peak_kib "${@:3}" twice)
	assert [ "$twice" -lt $((once * 5 / 4)) ]
}

@test "many small sessions take no more memory than a few thousand" {
	assert_level sessions 4 top
	assert_equal "$(<out)" "$(grep -c ': done$' twice) hog /opt/demo/hog 0x1000 spin"
}

@test "many breakdowns are printed in level memory" {
	assert_level breakdowns 4 why
	assert_equal "$(grep -c '^session ' out)" "$(grep -c ': done$' twice)"
}

@test "many files are forgotten, and the warning does not claim to count them all" {
	assert_level files 10 top --by process --limit 1
	assert_regex "$(<err)" 'no symbols for at least [0-9]+ files \(the first is /opt/demo/1,'
}

@test "JSON of more sessions than are held has each of them, in order" {
	long_profile sessions 2 >profile
	poor-perf report sessions --json profile | jq '.sessions[].session' |
		cmp - <(seq "$(grep -c ': done$' profile)")
}

@test "the longest stalls of many come first, with or without a limit" {
	long_profile sessions 2 >profile
	awk -F'[= ]' '/: stall:/ { print $NF - $(NF - 2), ++session }' profile |
		sort -s -k1,1nr | cut -d' ' -f2 >expected
	poor-perf report why --sort length profile | awk -F'[ ,]' '/^session / { print $2 }' | cmp - expected
	poor-perf report why --sort length --limit 7 --json profile | jq '.incidents[].session' |
		cmp - <(head -n 7 expected)
}

@test "the end of a stall still finds it after 4000 other sessions" {
	{
		long_profile sessions 1
		say 'woke up by watchdog' 'stall: cpu=0 start_ns=1000000000 end_ns=2000000000 ongoing=1' 'done'
		yes "$(say 'oneshot profiling' 'done')" | head -n 8000
		say 'stall ended: cpu=0 start_ns=1000000000 end_ns=8000000000 ongoing=0'
	} >profile
	run poor-perf report why --cpu 0 --sort length profile
	assert_line --index 0 --partial 'cpu 0 starved for 7.00 s'
}

# wide PROGRAM: runs awk, in which name(NUMBER) is a kilobyte long and sorts as its number does.
wide() {
	awk -v zeros="$(printf %0995d 0)" '
		function name(number) { return "f" zeros sprintf("%05d", number) }
		BEGIN { count = 100000; '"$1"' }'
}

@test "what does not fit in memory is counted through temporary files, as exactly" {
	# 100 MB of distinct names in no order, of which the even ones come again at the end.
	wide 'for (step = 1; step <= 2; step++)
		for (i = 0; i < count; i += step) print "app;" name(i * 7919 % count), 1' >stacks
	poor-perf report folded stacks |
		cmp - <(wide 'for (i = 0; i < count; i++) print "app;" name(i), 2 - i % 2')
	poor-perf report top stacks | cmp - <(wide 'for (odd = 0; odd <= 1; odd++)
		for (i = odd; i < count; i += 2) print 2 - odd, "app - -", name(i)')
	head -n 1 stacks >first
	run --separate-stderr poor-perf report diff --limit 2 first stacks
	assert_line --index 1 --regexp '^-100.00  100.00% +0.00%  f0+ '
	assert_line --index 2 --regexp '^ +\+0.00 +0.00% +0.00%  f0+2 '
	assert_equal "$(ls -A "$TMPDIR")" ''

	TMPDIR=$PWD/nowhere run -1 poor-perf report folded stacks
	assert_output --regexp '^poor-perf: cannot sort in a temporary file in .*/nowhere: .*set TMPDIR'
}

@test "a flame graph leaves out its narrowest frames until it is small, and says so" {
	for depth in 20 100; do
		awk -v depth=$depth 'BEGIN {
			print "app;hot 1000"
			while (depth--) frames = frames ";step"
			for (i = 0; i < 9000; i++) print "app;f" i frames, 1
		}' >stacks
		poor-perf report flame stacks >graph
		assert [ "$(stat -c %s graph)" -lt 100000 ]
		grep -q 'frames under 0.017% are left out' graph
		grep -A1 '<title>hot$' graph | grep -q '^1000 samples, 10.00%'
		grep -A1 '<title>app$' graph | grep -q '^10000 samples, 100.00%'
	done
}

@test "a session that outgrows its limits is refused, without reading on" {
	endless() {
		say 'woke up by watchdog' 'stall: cpu=1'
		yes "$(say "$1")"
	}
	for message in 'stall: cpu=1' 'runnable: pid=1' 'share: kind=irq'; do
		run -1 poor-perf report top <(endless "$message")
		assert_output --partial 'has more than 4096 stalls, or 64 MiB of facts about them; split it'
	done
	run -1 poor-perf report top <(seq -f '1;1;1;a;/nowhere/%.0f;0x1;f' inf)
	assert_output --partial 'one session names more files and functions than fit in 96 MiB; split it'
	run -1 poor-perf report why <(seq -f 'app;f%01000.0f 1' inf)
	assert_output --partial 'than can be judged in 96 MiB; use report top'
}

@test "a page of too many sessions is refused, and a part of them is shown" {
	long_profile sessions 7 >profile
	run -1 poor-perf report html profile
	assert_output --partial 'a page holds at most 20000 sessions or stalls; choose fewer'
	poor-perf report html --session 20001 profile | grep -q '"number":20001,'
}

@test "an export that outgrows its limit is refused, without reading on" {
	for view in speedscope pprof; do
		run -1 poor-perf report "$view" -o export <(seq -f 'app;f%04000.0f 1' inf)
		assert_output --partial 'an export holds at most 512 MiB of samples and stacks; choose fewer'
		assert [ ! -e export ]
	done
}

#!/usr/bin/env bats
# Who woke each wait, and the critical path of a run; and the cost of its logs.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load ../helpers/common
load ../helpers/visual
load ../helpers/run

setup() {
	common_setup
	need_perf
	take_starvation_lock
}

# on_path DIR PATTERN: the nanoseconds of the critical path's messages that match.
on_path() {
	awk -v pattern="$2" '$4 == "critical:" && $0 ~ pattern { sum += substr($NF, 4) } END { printf "%.0f\n", sum }' \
		"$1/profile.txt"
}

wall() { sed -nE 's/.*: totals: wall_ns=([0-9]+).*/\1/p' "$1/profile.txt"; }

@test "a lock names its holder and a pipe its writer, and idle threads come last" {
	run -0 poor-perf run -o r -- "$HELPERS/timed" leave_sleepers=8 contend=100 block_on_pipe=50
	waits=$(sed -n '/^WAITING/,/^$/p' <<<"$output")
	assert_regex "$(sed -n 2p <<<"$waits")" ' timed +blocked +do_nanosleep +contend '
	assert_regex "$waits" 'pipe_read +block_on_pipe +timed in '
	refute_regex "$(head -4 <<<"$waits")" sleeper
	assert_equal "$(on_path r .)" "$(wall r)"
	(($(on_path r 'state=blocked function=.*contend') >= 99000000))
	(($(on_path r 'state=blocked function=.*block_on_pipe.*nanosleep') >= 49000000))
	run -0 poor-perf ask off-cpu -- "$HELPERS/timed" contend=50
	assert_line --regexp 'locker in wait_for_mutex, woken by timed in '
}

@test "the path of a pipeline is its bottleneck, wherever that stands" {
	head -c 8M /dev/urandom >data
	for pipeline in 'gzip <data | cat | wc -c' 'cat data | gzip | wc -c' 'cat data | cat | gzip >/dev/null'; do
		rm -rf r
		poor-perf run -o r -- sh -c "$pipeline" &>/dev/null
		assert_equal "$(on_path r .)" "$(wall r)"
		(($(on_path r 'thread=gzip state=running') > $(fact r gzip running_ns) * 8 / 10))
	done
}

@test "the path of make -j goes through the longest chain of recipes" {
	need_program make
	for name in first second aside; do cp "$HELPERS/timed" $name; done
	printf 'all: b c\na:\n\t./first nap=150\nb: a\n\t./second nap=150\nc:\n\t./aside nap=60\n' >Makefile
	MAKEFLAGS='' poor-perf run -o r -- make -j2 &>/dev/null
	assert_equal "$(on_path r .)" "$(wall r)"
	(($(on_path r 'thread=first state=blocked') >= 149000000))
	(($(on_path r 'thread=second state=blocked') >= 149000000))
	assert_equal "$(on_path r thread=aside)" 0
}

@test "a real run's critical path is as long in the page as the run" {
	need_view html
	need_browser
	poor-perf run -o r -- "$HELPERS/timed" compute=50 contend=100 spawn
	wall_ms=$(sed -n 's/.* totals: wall_ns=\([0-9]*\)...... .*/\1/p' r/profile.txt)
	run -0 browse threads path r/index.html
	assert_line --index 0 --regexp '^all · [0-9]+ ms'
	read -r _ _ path_ms _ <<<"${lines[0]}"

	# Time that no thread accounts for is on the path, and has no row.
	assert [ "$path_ms" -le $((wall_ms + 1)) -a "$path_ms" -ge $((wall_ms * 9 / 10)) ]
}

@test "much output arrives whole in a pipe, a file and an appended file, and --log-size ends the log" {
	head -c 20M /dev/urandom >data
	poor-perf run -o piped -- cat data 2>/dev/null | cmp - data
	poor-perf run -o filed -- cat data 2>/dev/null >copy
	poor-perf run -o appended --log-size 1000000 -- cat data 2>log >>copy
	cat data data | cmp - copy
	cmp piped/out/stdout.log data
	head -c 1000000 data | cmp - appended/out/stdout.log
	assert grep -q "lack the last $((20 * 1024 * 1024 - 1000000)) bytes" log
}

@test "the summary says when the log held the command back, and not when its reader did" {
	poor-perf run -o fast -- dd if=/dev/zero bs=1M count=300 status=none 2>log >/dev/null
	assert grep -q 'logging its output held the command back .*--no-log' log
	poor-perf run -o slow -- head -c 3M /dev/zero 2>log | { sleep 2 && cat >/dev/null; }
	refute grep -q 'held the command back' log
}

@test "a command's own -p is left as it is" {
	run -0 --separate-stderr poor-perf run -o r echo -p 80 443
	assert_output '-p 80 443'
}

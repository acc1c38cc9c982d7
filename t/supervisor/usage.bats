#!/usr/bin/env bats
# Bad options, and a perf that is absent or fails, are refused at the start in one message.

load ../helpers/watch

setup() {
	common_setup
}

@test "a malformed time, number, size or list is a usage error that names the option" {
	for bad in abc '' -1 1x 1,5 1e3 0x10 nan 1.2.3 99999999999999999999; do
		refused 2 '--duration' --duration "$bad"
	done
	refused 2 'least is 2.00 ms' --threshold 1ms
	refused 2 'needs --history' --duration 0
	refused 2 '--count.*from 1' --count 0
	refused 2 '--frequency' --frequency 9.5
	refused 2 '--max-size.*not a size' --max-size 1Q
	for bad in x '' 1- 3-1 0,,1 '0,' -1; do
		refused 2 '--cpu.*not a list' --cpu "$bad"
	done
	refused 2 'use watchdog or oneshot' --mode other
	refused 2 'use fp, dwarf or lbr' --call-graph=up
	refused 2 '--armed waits' --mode oneshot --armed
	refused 2 '--expect needs the history and its trace' --expect load --no-trace
	refused 2 '--expect needs the history and its trace' --expect load --cold
	refused 2 '--expect is empty' --expect ''
	refused 2 '--trace is about stalls' --mode oneshot --trace
	refused 2 '--output is empty' --output ''
	refused 2 'unknown option' --frobnicate
	refused 2 'unexpected argument' stray
}

@test "options about deadlines are checked against one another" {
	refused 2 'least is 10.0 us' --priority 80 --threshold 9us
	refused 2 'least is 2.00 ms, unless --priority or --thread' --threshold 100us
	refused 2 '--period.*least is 50.0 us' --priority 80 --period 10us
	refused 2 '--priority.*from 1 to 99' --priority 100
	refused 2 '--priority needs the history and its trace' --priority 80 --cold
	refused 2 '--thread needs the history and its trace' --thread servo --no-trace
	refused 2 '--thread is about stalls' --thread servo --mode oneshot
	refused 2 '--thread is empty' --thread ''
	refused 2 'give it a --cpu too' --thread servo --priority 80
	refused 2 "no group 'no such'" --control-group 'no such'
	refused 1 'there is no thread 4194304' --thread 4194304
	run -2 poor-perf drill --stage other
	assert_output --partial 'use hog, burst, inversion or overrun'
}

@test "a command or --pid is checked against the other options, and nothing is run" {
	refused 2 '--deadline is about threads' --deadline 1ms
	refused 2 '--warm-up is about threads' --warm-up 1s
	refused 2 '--deadline' --thread servo --deadline soon
	refused 2 'no program follows --' --fail --
	refused 2 'comes after --' --fail touch ran
	refused 2 'either --pid or a command' --pid $$ -- touch ran
	refused 2 'run profiles one' --mode oneshot -- touch ran
	refused 2 'not a list of process ids' --pid x
	refused 2 'at most 32' --pid "$(seq -s, 33)"
	refused 1 'no process 4194304' --pid $$ 4194304
	run -127 poor-perf -- no-such-program
	assert_output --partial 'command not found'
	assert [ ! -e ran ]
}

@test "an unknown command is a usage error" {
	run -2 poor-perf repot
	assert_output --partial "no command 'repot'"
}

@test "an absent CPU is refused, with those that there are" {
	refused 1 "no cpu 1000 .*choose from $(cat /sys/devices/system/cpu/online)" --cpu 1000
	refused 1 'no cpu 99999' --cpu 99999
}

@test "without perf, the message says how to get it" {
	refused 1 'cannot run /no/perf: No such file.*install perf' --perf /no/perf
	refused 1 'cannot run /no/perf: No such file.*install perf' --perf /no/perf --mode oneshot
	refused 1 'cannot run /no/perf: No such file.*install perf' --perf /no/perf --history 1s
}

@test "a distro's wrapper without a perf behind it is recognised" {
	fake_perf <<<'echo "WARNING: perf not found for kernel 6.8.0" >&2; exit 2'
	refused 1 'only a wrapper; install perf' --perf ./perf
	run -1 poor-perf check --perf ./perf
	assert_line --regexp '^FAILED +perf .*only a wrapper'
}

@test "a perf that fails or dies gives its last words, made safe" {
	fake_perf <<<'printf "out of\n\033[31mluck\n" >&2; exit 3'
	refused 1 'failed with status 3: out of .x1b.31mluck' --perf ./perf
	refused 1 'failed with status 3' --perf ./perf --mode oneshot
	fake_perf <<<'kill -SEGV $$'
	refused 1 'killed by signal 11' --perf ./perf --mode oneshot
	fake_perf <<<'exit 0'
	refused 1 'left no recording' --perf ./perf --mode oneshot
	refused 1 'left no recording' --perf ./perf
}

@test "a configuration file sets options, and the command line wins" {
	printf '\xef\xbb\xbf# comment\r\n\r\nfrequency = 123\r\n  event="task-clock"\r\narmed\r\n' >conf
	run -0 poor-perf --config conf --dry-run
	assert_line --index 0 --regexp ' -e task-clock -F 123 .* -D -1 '
	run -0 poor-perf --frequency 77 --config conf --dry-run
	assert_line --index 0 --partial ' -F 77 '
	printf 'cpu = 0\ncolour = red\n' >conf
	refused 2 'conf:2: --colour.*unknown option' --config conf
	refused 1 'cannot read none' --config none
}

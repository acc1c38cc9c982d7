#!/usr/bin/env bats
# Under poor-perf run, a command behaves as it would alone.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load ../helpers/common
load ../helpers/run

setup() {
	common_setup
	need_perf
}

# ending COMMAND...: how it ended, which a shell's $? cannot tell: "exit 130" or "signal 2".
ending() {
	perl -e 'system @ARGV; print $? & 127 ? "signal " . ($? & 127) : "exit " . ($? >> 8), "\n"' \
		-- "$@" 2>/dev/null
}

@test "arguments arrive unquoted and unsplit, even those that look like our options" {
	arguments=('a b' '' '$HOME' '*' "it's" $'new\nline' --help --call-graph -o --)
	run --separate-stderr poor-perf run -- printf '<%s>' "${arguments[@]}"
	assert_output "$(printf '<%s>' "${arguments[@]}")"
	run --separate-stderr poor-perf run printf '<%s>' "${arguments[@]}"
	assert_output "$(printf '<%s>' "${arguments[@]}")"
}

@test "standard input is the command's, and its output is shown and logged byte for byte" {
	head -c 3000000 /dev/urandom >input
	poor-perf run -o r -- sh -c 'cat; echo complaint >&2' <input >shown 2>errors
	cmp input shown
	cmp input r/out/stdout.log
	assert_equal "$(<r/out/stderr.log)" complaint
	assert_equal "$(head -1 errors)" complaint
}

@test "environment, signals, priority, affinity, limits and descriptors are untouched, but for switches" {
	describe='env | grep -v "^_="; grep -E "^(Sig(Blk|Ign)|Cpus_allowed|Seccomp|NoNewPrivs|Umask)" \
		/proc/self/status; nice; chrt -p $$ | cut -d: -f2; ulimit -a; ls /proc/self/fd'
	unusual=(env --block-signal=USR1 --ignore-signal=HUP LC_ALL=C.UTF-8 PERF_PAGER=less
		nice -n 3 chrt --batch 0 taskset -c 0)
	"${unusual[@]}" bash -c "$describe" >alone
	"${unusual[@]}" poor-perf run -- bash -c "$describe" >profiled
	assert_equal "$(diff <(sort alone) <(sort profiled) | sed -n 's/^[<>] \([^=]*\).*/\1/p' | xargs)" \
		'JAVA_TOOL_OPTIONS NODE_OPTIONS PYTHONPERFSUPPORT'
	"${unusual[@]}" poor-perf run --no-perf-maps -- bash -c "$describe" >profiled
	diff alone profiled
}

@test "the exit status is passed on, and the results are there all the same" {
	run -42 poor-perf run -o r -- sh -c 'exit 42'
	assert [ -s r/index.html ]
}

@test "death by a signal is passed on as death by that signal" {
	assert_equal "$(ending poor-perf run -o r -- sh -c 'kill -SEGV $$')" "signal 11"
	assert [ -s r/index.html ]
}

@test "a signal sent to us goes to the command, which may handle it" {
	start poor-perf run -o r -- perl -e '$| = 1; $SIG{TERM} = sub { print "bye\n"; exit 7 };
		print "ready\n"; sleep 60' >shown
	eventually grep -q ready shown
	kill "$PID"
	wait "$PID" || status=$?
	assert_equal "$status $(xargs <shown)" "7 ready bye"
	assert [ -s r/index.html ]
}

@test "on a terminal the command has one too, and Ctrl-C reaches it once" {
	need_program script
	cat >counter <<-'EOF'
		$SIG{INT} = sub { $count++ };
		print "ready ", -t STDOUT ? `stty size <&2` : "piped\n";
		select undef, undef, undef, 0.02 until $count;
		select undef, undef, undef, 0.2;
		print "interrupted $count\n";
		$SIG{INT} = "DEFAULT";
		kill INT => $$;
	EOF
	press() { eventually grep -q ready screen && printf '\003' && eventually test -s r/index.html; }
	press | SHELL=/bin/sh env --default-signal=INT script -qefc \
		'stty rows 31 cols 111; exec poor-perf run -o r -- perl counter' screen || status=$?
	assert_equal "$status" 130
	assert_equal "$(<r/out/stdout.log)" $'ready 31 111\ninterrupted 1'
	assert grep -q 'wall .* on-CPU' screen
}

@test "when our reader goes away, the command gets SIGPIPE" {
	env --default-signal=PIPE poor-perf run -o r -- yes | head -1
	assert_equal "${PIPESTATUS[0]}" 141
	assert [ -s r/index.html ]
}

@test "what the command leaves in the background can still write" {
	mkfifo gate
	poor-perf run -o r -- sh -c '(read -r _ <gate; echo late) &' >shown 2>&1 3>&-
	echo >gate
	eventually grep -q late shown
	assert_equal "$(<r/out/stdout.log)" late
}

@test "--no-log hands the command our own output" {
	poor-perf run -o r --no-log -- readlink /proc/self/fd/1 >shown
	assert_equal "$(<shown)" "$(realpath shown)"
	refute [ -e r/out ]
}

@test "a command that is not found gives 127 and no directory" {
	run -127 poor-perf run -- no-such-command
	assert_output --partial 'no-such-command: command not found'
	printf '#!/no/such/interpreter\n' >orphan
	chmod +x orphan
	run -127 poor-perf run -- ./orphan
	assert_output --partial 'interpreter'
	refute [ -e results ]
}

@test "when perf cannot start, the command is not run" {
	run -1 poor-perf run --event no-such-event -- touch ran
	assert_output --partial 'perf list'
	run -1 poor-perf run --perf ./absent -- touch ran
	assert_output --partial 'install perf'
	refute [ -e ran ]
	refute [ -e results ]
}

@test "when perf dies meanwhile, the command runs to its end, and the run fails" {
	printf '#!/bin/sh\n[ "$1" = record ] && echo $$ >perf.pid\nexec perf "$@"\n' >noted
	chmod +x noted
	run -1 poor-perf run -o r --perf ./noted -- sh -c 'kill -KILL "$(cat perf.pid)"; sleep 0.1; echo over'
	assert_line over
	assert_output --partial 'perf record was killed by signal 9'
}

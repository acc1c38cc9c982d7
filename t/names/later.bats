#!/usr/bin/env bats
# A stripped program's run: told apart at once, and named later.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common
load ../helpers/names

setup() {
	common_setup
	need_perf
}

PATH=$PATH:$TOP/build-tools/usr/bin
BOTH='old_first old_second'

# The program is then only in "full", and in no place where poor-perf looks by itself.
run_stripped() {
	build full old "$@"
	strip -o program full
	poor-perf run --output r -- ./program 200 2>log
	mv program stripped
}

@test "two hot functions of a stripped program are two rows, and folded names stay as they were" {
	for flags in -pie -static; do
		rm -rf r
		run_stripped $flags
		id=$(build_id full)
		assert_equal "$(poor-perf report top --by function --weight --json --event wall-clock r 2>/dev/null |
			jq -r '[.rows[] | select(.pathname // "" | endswith("/program"))][:2][] | "\(.name) \(.build_id) \(.offset)"')" \
			"null $id $(offset_of old_first)"$'\n'"null $id $(offset_of old_second)"
		label="[program ${id:0:8}+$(offset_of old_first)]"
		assert grep -qF "$label" log
		for view in 'top --by function' flame speedscope; do
			# shellcheck disable=SC2086
			poor-perf report $view r 2>/dev/null | grep -qF "$label" || fail "$view lacks $label"
		done
		run -0 --separate-stderr poor-perf report folded r
		assert_output --partial ';[program] '
		refute_output --partial "${id:0:8}"
	done
}

# The names in a page, which are packed.
page_columns() {
	sed -nE 's|^<script type="text/plain" id="columns">(.*)</script>$|\1|p' | base64 -d |
		python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()))'
}

@test "every view names it from a sysroot or a directory of debug files, and from no other build" {
	run_stripped
	id=$(build_id full)
	mkdir -p "right$PWD" "wrong$PWD" "debug/.build-id/${id:0:2}" "misfiled/.build-id/${id:0:2}"
	cp full "right$PWD/program"
	objcopy --only-keep-debug full "debug/.build-id/${id:0:2}/${id:2}.debug"
	build "wrong$PWD/program" new
	cp "wrong$PWD/program" "misfiled/.build-id/${id:0:2}/${id:2}.debug"

	for view in top 'top --by line' folded flame html speedscope pprof; do
		for place in '--sysroot right' '--debug-dir debug' '--sysroot wrong' '--debug-dir misfiled'; do
			# shellcheck disable=SC2086
			poor-perf report $view $place r 2>/dev/null | zcat -f >out
			[[ $view != html ]] || { page_columns <out >data && mv data out; }
			expected=$([[ $place == *wrong || $place == *misfiled ]] || echo old_first)
			assert_equal "$view $place: $(grep -aoE '(old|new)_first' out | sort -u)" "$view $place: $expected"
		done
	done
}

@test "a linked debug file names a program without a build id, unless it is of another build" {
	build full old -Wl,--build-id=none
	objcopy --only-keep-debug full program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug full program
	poor-perf run --output right -- ./program 150 2>/dev/null
	build program.debug new -Wl,--build-id=none
	poor-perf run --output wrong -- ./program 150 2>/dev/null
	assert_equal "$(spun right)" "$BOTH"
	assert_equal "$(spun wrong)" ''
}

@test "MiniDebugInfo names a program as it is recorded" {
	need_program xz
	build full old
	objcopy --only-keep-debug full mini
	objcopy --strip-debug mini
	xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz full program
	poor-perf run --output r -- ./program 150 2>/dev/null
	rm program
	assert_equal "$(spun r)" "$BOTH"
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# The server listens on every address, so it and its clients get a network of their own.
@test "debuginfod names it when asked, and only then" {
	need_program debuginfod
	run_stripped
	mkdir served
	cp full served
	start unshare --net sh -c 'ip link set lo up && exec debuginfod -F -p 8002 -d db served' 2>server.log
	inside() { nsenter --target "$PID" --net "$@"; }
	export DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$PWD/cache
	eventually grep -q 'started http server' server.log
	eventually inside curl -fso /dev/null "$DEBUGINFOD_URLS/buildid/$(build_id full)/debuginfo"

	refute_regex "$(inside poor-perf report folded r)" old_first
	inside poor-perf run --output again -- ./stripped 50
	inside poor-perf --mode oneshot --duration 100ms >/dev/null
	assert [ ! -e cache ]
	assert_regex "$(inside poor-perf report top --by line --debuginfod r)" 'spinner.c:[0-9]+ +old_first'
}

@test "a debuginfod that never answers is given up, and the report is still made" {
	run_stripped
	port=$(free_port)
	start socat -u "TCP-LISTEN:$port,bind=127.0.0.1,reuseaddr" /dev/null
	is_listening() { ss -Htln "sport = $port" | grep -q .; }
	eventually is_listening
	DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_MAXTIME=1 DEBUGINFOD_CACHE_PATH=$PWD/cache \
		run -0 --separate-stderr timeout 20 poor-perf report top --by function --debuginfod r
	assert_output --partial '[program '
	assert_regex "$stderr" 'debuginfod was given up after 1 s'

	DEBUGINFOD_URLS='' run -2 poor-perf report top --debuginfod r
	assert_output --partial '--debuginfod: no server is given; set DEBUGINFOD_URLS'
}

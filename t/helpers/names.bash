# For tests of names: builds of one program that differ only in what their functions are called.

# build FILE PREFIX [CC OPTION...]: its functions are PREFIX_first and PREFIX_second.
build() {
	need_program cc
	cc -O1 -g -fno-omit-frame-pointer "-DFIRST=$2_first" "-DSECOND=$2_second" \
		"$TOP/t/helpers/spinner.c" -o "$1" "${@:3}"
}

# upgrade FILE [CC OPTION...]: as a package manager does, with the functions new_first and new_second.
upgrade() {
	build "$1.new" new "${@:2}"
	mv "$1.new" "$1"
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# offset_of FUNCTION: in the file "full".
offset_of() {
	objdump -F --disassemble="$1" full | sed -n "s/.*<$1> (File Offset: \(.*\)):$/\1/p"
}

# start_gated COMMAND...: it is loaded, and waits for release. It then stays until dismissed.
start_gated() {
	rm -f gate
	mkfifo gate
	GATE=$PWD/gate start "$@"
	SPINNER=$PID
	exec {GATE_FD}>gate
}

release() { echo >&"$GATE_FD"; }

dismiss() {
	exec {GATE_FD}>&-
	wait "$SPINNER"
}

# spun INPUT [OPTION...]: the names of the spinner's functions in it, on one line.
spun() {
	poor-perf report top --by function --json "$@" 2>/dev/null |
		jq -r '[.rows[].name | values | select(test("^(old|new)_(first|second)$"))] | unique | join(" ")'
}

# Succeeds once the run in the background, whose messages go to "log", is recording.
attached() {
	grep -q '^poor-perf: profiling' log
}

# has_spun MILLISECONDS: of CPU time.
has_spun() {
	(($(cut -d' ' -f1 "/proc/$SPINNER/schedstat") >= $1 * 1000000))
}

# The perf maps that were written since the file "begun".
maps() { find /tmp -maxdepth 1 -name 'perf-*.map' -newer begun; }

# hottest INPUT: the busiest function that a perf map names.
hottest() {
	poor-perf report top --by function --json "$@" 2>/dev/null |
		jq -r '[.rows[] | select(.pathname // "" | endswith(".map"))][0].name'
}

start_ready() {
	start "$@" >out
	export RUNTIME=$PID
	eventually grep -q ready out
}

prepare_java() {
	need_program javac
	javac -d . "$FIXTURES/runtimes/Spin.java"
	touch begun
}

# Without ids in its mappings, which perf 7 would put there unasked.
record() {
	local plain=()
	! perf_records_with --no-buildid-mmap || plain=(--no-buildid-mmap)
	perf record -q --no-bpf-event "${plain[@]}" -e cpu-clock -o perf.data "$@"
}

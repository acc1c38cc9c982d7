#!/usr/bin/env bats
# What the watchdog needs for each CPU that it watches. GUESTS=stock-16 shows more.

load vm/common

# needs CPUS OPTION...: prints "KIB DESCRIPTORS MILLISECONDS" of the watchdog and its perfs, for
# watching the last so many CPUs. Before Linux 6.2, VmRSS can lag by a MiB.
needs() {
	local began=${EPOCHREALTIME/./} took pid kib=0 descriptors=0
	PATIENCE=600 watch_with poor-perf --cpu "$((CPU + 1 - $1))-$CPU" --threshold 20s \
		--output profile.txt --control control "${@:2}"
	took=$(((${EPOCHREALTIME/./} - began) / 1000))
	for pid in "$WATCHDOG" $(pgrep -P "$WATCHDOG"); do
		kib=$((kib + $(awk '$1 == "Rss:" { print $2 }' "/proc/$pid/smaps_rollup")))
		descriptors=$((descriptors + $(find "/proc/$pid/fd" -mindepth 1 | wc -l)))
	done
	assert_regex "$(grep AnonHugePages "/proc/$WATCHDOG/smaps_rollup")" ' 0 kB$'
	refute grep -E 'falling back|without a trace' log
	PATIENCE=600 stop
	echo "$kib $descriptors $took" >figures
	echo "# $1 CPUs, ${*:2}: $kib KiB, $descriptors descriptors, ready in $took ms" >&3
}

# Four times the CPUs may take four times as much. Start-up is only shown, since it is a time.
assert_in_line() {
	local few=$(((CPU + 1) / 4)) before after
	need_cpus
	needs "$few" "$@"
	read -ra before <figures
	needs $((4 * few)) "$@"
	read -ra after <figures
	assert [ "${after[0]}" -le $((4 * before[0])) ]
	assert [ "${after[1]}" -le $((4 * before[1])) ]
}

@test "with many CPUs, the cold recorder needs no more for each" {
	assert_in_line --cold
}

@test "with many CPUs, the history and its trace need no more for each" {
	assert_in_line --history 1s
}

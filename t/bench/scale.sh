#!/bin/bash
# What the supervisor needs for 32 and for 256 simulated CPUs, and how long it searches 12,000 threads.
# Its perfs record one real CPU; t/vm/scale.bats has them on all of a guest's.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"

FEW=32 MANY=256 STARTS=5 THREADS=12000

${CC:-cc} -D_GNU_SOURCE -shared -fPIC -o many_cpus.so "$TOP/t/helpers/many_cpus.c"
cat >one-cpu-perf <<'END'
#!/bin/bash
unset LD_PRELOAD
for word; do
	[[ $last == -C ]] && word=0
	words+=("$word") last=$word
done
exec perf "${words[@]}"
END
chmod +x one-cpu-perf

# needs CPUS OPTION...: prints "KIB DESCRIPTORS SECONDS".
needs() {
	local began=$EPOCHREALTIME
	echo "0-$(($1 - 1))" >online
	rm -f log
	ONLINE_CPUS=$PWD/online LAST_CPU=$(($1 - 1)) LD_PRELOAD=$PWD/many_cpus.so poor-perf --cpu all \
		--perf ./one-cpu-perf --output profile.txt --control control "${@:2}" 2>log &
	WATCHDOG=$!
	until grep -qs "watching cpu 0-$(($1 - 1))" log; do
		kill -0 $WATCHDOG || { cat log >&2; exit 1; }
		sleep 0.01
	done
	began=$(calc "$EPOCHREALTIME - $began")
	echo "$(awk '$1 == "VmRSS:" { print $2 }' /proc/$WATCHDOG/status)" \
		"$(find /proc/$WATCHDOG/fd -mindepth 1 | wc -l) $began"
	stop
}

compare() {
	local cpus column few many names=('' 'KiB resident' 'descriptors' 'seconds to start')
	heading "the supervisor with $*: $MANY CPUs over $FEW"
	for cpus in $FEW $MANY; do
		for ((column = 0; column < STARTS; column++)); do needs "$cpus" "$@"; done >"needs.$cpus"
	done
	for column in 1 2 3; do
		few=$(cut -d' ' -f$column needs.$FEW | median)
		many=$(cut -d' ' -f$column needs.$MANY | median)
		figure "${names[column]}" "$(calc "$many / $few")" "<= $((MANY / FEW))" "$few and $many"
	done
}

compare --cold
compare --history 1s

heading "a hog of 3 s among $THREADS sleeping threads"
watch --armed --duration 100ms
"$HELPERS/sleepers" $THREADS >crowd &
until grep -q ready crowd; do sleep 0.1; done
for ((trial = 0; trial < STARTS; trial++)); do
	hog 3000
	sleep 2
done >truth
stop
poor-perf report why --json profile.txt >why.json
figure 'stalls for each hog' "$(jq "(.incidents | length) / $STARTS" why.json)" '== 1'
figure 'of them, put on a real-time task' "$(jq '[.incidents[] | select(.cause == "realtime")] | length' why.json)" "== $STARTS"
figure 'ms from the trigger to the first sample' "$(outcomes <truth | cut -d' ' -f3 | median)"

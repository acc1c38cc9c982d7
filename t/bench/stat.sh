#!/usr/bin/env bash
# poor-perf stat: its counts against perf stat's, its delay behind perf, and its memory.
# shellcheck source=t/bench/common.bash
source "$(dirname "$0")/common.bash"

heading "stat: counts"
events=syscalls:sys_enter_getpgid,syscalls:sys_enter_openat
perf stat -x, -o plain -e "$events" "$HELPERS/known" syscalls 1000000
poor-perf stat --csv -o ours --interval 10ms --event "$events" -- \
	"$HELPERS/known" syscalls 1000000 2>log
theirs=$(awk -F, '/syscalls/ { sum += $1 } END { print sum }' plain)
ours=$(awk -F, '/^total/ { print $3 + $4 }' ours)
figure "system calls: ours less perf stat's" "$((ours - theirs))" "== 0" "$ours, $theirs"

# Ours begins a moment sooner, before the exec.
for _ in 1 2 3 4 5; do
	perf stat -x, -e page-faults "$HELPERS/known" pages 50000 2>&1 | cut -d, -f1 >>plain.faults
	poor-perf stat --csv --event page-faults -- "$HELPERS/known" pages 50000 2>log |
		awk -F, '/^total/ { print $3 }' >>our.faults
done
figure "page faults: ours less perf stat's" "$(($(median <our.faults) - $(median <plain.faults)))" "" \
	"of $(median <plain.faults)"

heading "stat: delay behind perf"
cat >perf <<'EOF'
#!/bin/bash
# Notes when each interval leaves perf.
exec perf "$@" > >(
	while IFS= read -r line; do
		[[ ${line%%;*} == "${last:-}" ]] || echo "$EPOCHREALTIME" >>printed
		last=${line%%;*}
		echo "$line"
	done
)
EOF
chmod +x perf
poor-perf stat --perf ./perf --csv --interval 100ms --duration 5 2>log |
	while IFS= read -r line; do
		[[ $line != [0-9]* ]] || echo "$EPOCHREALTIME"
	done >shown
[[ $(wc -l <printed) == 50 && $(wc -l <shown) == 50 ]]
paste printed shown | awk '{ printf "%.2f\n", ($2 - $1) * 1000 }' | sort -g >delays
figure "worst of 50 intervals, ms" "$(tail -1 delays)" "<= 50" "median $(median <delays)"

heading "stat: memory"
peak_kb() {
	awk -v count="$1" 'BEGIN {
		split("context-switches cpu-migrations page-faults cycles instructions", events)
		for (i = 1; i <= count; i++) for (e = 1; e <= 5; e++) for (cpu = 0; cpu < 2; cpu++)
			printf "%d.000000000;CPU%d;%d;;%s;1000000000;100.00;;\n", i, cpu, i + e, events[e]
	}' >intervals
	printf '#!/bin/sh\nexec cat intervals\n' >perf
	/usr/bin/time -f %M -o peak poor-perf stat --perf ./perf --per-cpu --csv -o rows 2>log
	[[ $(wc -l <rows) == $((2 * $1 + 3)) ]] && cat peak
}
few=$(peak_kb 1000)
many=$(peak_kb 100000)
figure "peak over 100,000 intervals / over 1,000" "$(calc "$many / $few")" "<= 1.1" \
	"$many kB, $few kB"
figure "reading those 1,000,000 lines as --input, s" \
	"$(seconds poor-perf stat --csv --input intervals 2>log)"

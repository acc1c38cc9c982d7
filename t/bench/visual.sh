#!/bin/bash
# Flame graphs beside report folded and flamegraph.pl, and large pages in Chromium.
# shellcheck source=t/bench/common.bash
source "$(dirname "$0")/common.bash"

TEXT_BYTES=300000000
SAMPLES=1000000
FLAMEGRAPH=${FLAMEGRAPH:-/usr/share/perl5/Devel/NYTProf/flamegraph.pl}
CHROMIUM=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || true)}
NODE_MODULES=${POOR_PERF_NODE_MODULES:-$TOP/t/browser/node_modules}
export CHROMIUM

: >script.txt
while (($(stat -c %s script.txt) < TEXT_BYTES)); do
	perf record -q -g -e cpu-clock -c 50000 --sample-cpu --no-bpf-event -B -N -o perf.data \
		-- "$HELPERS/maze" 3
	perf script --ns -F +pid -i perf.data >>script.txt
done
poor-perf report folded --samples script.txt >stacks.txt

text_flame() { poor-perf report flame script.txt; }
text_folded() { poor-perf report folded script.txt; }
stacks_flame() { poor-perf report flame stacks.txt; }
stacks_perl() { perl "$FLAMEGRAPH" stacks.txt; }

heading "$(($(stat -c %s script.txt) / 1000000)) MB of perf script text," \
	"$(wc -l <stacks.txt) distinct stacks"
paired 5 text_flame text_folded
figure "text to SVG, as a multiple of report folded" "$RATIO" "<= 1.3" "$OURS_S s against $PEER_S s"
if [[ -f $FLAMEGRAPH ]]; then
	paired 3 stacks_perl stacks_flame
	figure "folded stacks to SVG, times as fast as flamegraph.pl" "$RATIO" ">= 10" \
		"$PEER_S s against $OURS_S s"
else
	echo "not measured: there is no $FLAMEGRAPH"
fi

# The real samples, drawn at random so that no compressor sees them repeat, onto four CPUs at
# 997 Hz with a few microseconds of jitter.
poor-perf convert -g script.txt | awk -v samples=$SAMPLES '
	/^\$/ { print }
	/^[0-9]/ { sub(/^[^;]*;[^;]*;/, ""); rows[count++] = $0 }
	END {
		for (i = 0; i < samples; i++)
			printf "%.0f;%d;%s\n", 1e12 + i * 250752 + rand() * 5000, i % 4,
				rows[int(rand() * count)]
	}' | poor-perf report html >page.html

# time_page SCENARIO WHAT TARGET: of page.html, with a scenario of t/browser/timing.js.
time_page() {
	if [[ ! $CHROMIUM || ! -d $NODE_MODULES/playwright-core ]]; then
		echo "not measured: needs chromium, and npm ci --prefix t/browser"
		return
	fi
	for _ in 1 2 3; do node "$TOP/t/browser/timing.js" "$1" page.html; done >timings
	figure "from opening to usable (ms)" "$(cut -d' ' -f1 timings | median)" "<= 2000"
	figure "$2" "$(cut -d' ' -f2 timings | median)" "$3"
}

heading "a page of $SAMPLES samples with stacks"
figure "size (MB)" "$(calc "$(stat -c %s page.html) / 1e6")" "<= 10"
time_page select "slowest redraw of a selection (ms)" "<= 200"

# stalls SESSIONS SLICES: traced stalls of 1 s, on four CPUs that have so many slices between them.
stalls() {
	awk -v sessions="$1" -v slices="$2" '
	function say(words) { print "# 2026-03-02 08:15:40: " words }
	function lane(cpu,    left, ns, task) {
		say("timeline: lane=cpu cpu=" cpu " resolution_ns=0")
		for (left = slices / 4; left; left--) {
			ns = int((left % 2 ? 0.1 : 1.9) * 4e9 / slices * (0.5 + rand()))
			task = int(rand() * 12)
			say(sprintf("span: start_ns=%.0f ns=%d kind=%s tid=%d name=%s", at[cpu], ns,
				left % 2 ? "irq" : "task", 100 + task, left % 2 ? "eth0" : "task" task))
			at[cpu] += ns
		}
	}
	BEGIN {
		for (session = 0; session < sessions; session++) {
			start = 1e12 + session * 6e10
			say("woke up by watchdog")
			say(sprintf("session: host=edge1 event=cpu-clock frequency_hz=997 wall_ns=%.0f clock_ns=%.0f",
				1772439340e9, 1e12))
			say(sprintf("stall: cpu=1 start_ns=%.0f end_ns=%.0f", start, start + 1e9 - rand() * 1e8))
			say("share: kind=task ns=900000000 pid=100 tid=100 comm=task0")
			say("verdict: cause=realtime pid=100 tid=100 comm=task" session % 9 " function=spin")
			for (cpu = 0; cpu < 4; cpu++) {
				at[cpu] = start
				lane(cpu)
			}
			for (ms = 0; ms < 1000; ms++)
				printf "%.0f;1;100;task0;/bin/task;0x10;f%d\n", start + ms * 1e6, rand() * 50
			say("done")
		}
	}'
}

heading "a page of 500 stalls, each with 400 slices and 1,000 samples"
stalls 500 400 | poor-perf report html >page.html
figure "size (MB)" "$(calc "$(stat -c %s page.html) / 1e6")"
time_page sort "slowest sorting of the stalls (ms)" "<= 200"

heading "a page of one stall with 200,000 slices"
stalls 1 200000 | poor-perf report html >page.html
figure "size (MB)" "$(calc "$(stat -c %s page.html) / 1e6")"
time_page zoom "slowest of 40 steps of zoom (ms)" "< 50"

# cycles COUNT LATE: a thread with a period of 1 ms. Its times are summed up as the watchdog does it.
cycles() {
	awk -v count="$1" -v late="$2" '
	function say(words) { print "# 2026-03-02 08:15:40: " words }
	function miss(start, ns) {
		say("woke up by watchdog")
		say("session: host=edge1 wall_ns=1772439340000000000 clock_ns=1000000000000")
		say(sprintf("stall: cpu=1 start_ns=%.0f end_ns=%.0f source=cycle tid=9", start, start + ns))
		say("subject: " thread)
		say("cycle: period_ns=1000000 deadline_ns=1000000 usual_ns=150000")
		say("verdict: cause=realtime pid=100 tid=100 comm=task" ns % 9 " function=spin")
		say("done")
	}
	BEGIN {
		thread = "pid=9 tid=9 comm=servo thread=servo"
		for (slot_ms = 1; slot_ms * 128 < count;) slot_ms *= 2
		for (i = 0; i < count; i++) {
			ns = int((i + 1) % (count / late) ? 1e5 + rand() * 1e5 : 1.1e6 + rand() * 8e6)
			if (ns > 1e6) miss(1e12 + i * 1e6, ns)
			slot = int(i / slot_ms)
			counts[slot]++
			total[slot] += ns
			if (ns > longest[slot]) longest[slot] = ns
			bars[int(8 * log(ns) / log(2))]++
		}
		for (i = 0; i <= slot; i++)
			slots = slots sprintf(",%d:%d:%d", counts[i], total[i] / counts[i], longest[i])
		for (i in bars)
			histogram = histogram sprintf(",%d:%d:%d", bars[i], 2 ^ (i / 8), 2 ^ ((i + 1) / 8))
		say(sprintf("cycles: %s host=edge1 start_ns=%.0f end_ns=%.0f deadline_ns=1000000 cycles=%d misses=%d %s",
			thread, 1e12, 1e12 + count * 1e6, count, late,
			"median_ns=150000 p99_ns=199000 longest_ns=9100000"))
		say(sprintf("cycle times: tid=9 slot_ns=%.0f slots=%s histogram=%s", slot_ms * 1e6,
			substr(slots, 2), substr(histogram, 2)))
	}'
}

heading "a page of 1,000,000 cycles, of which 5,000 were late"
cycles 1000000 5000 | poor-perf report html >page.html
figure "size (MB)" "$(calc "$(stat -c %s page.html) / 1e6")" "<= 10"
time_page cycles "slowest redraw of its plots (ms)" "<= 200"

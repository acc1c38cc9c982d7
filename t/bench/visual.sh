#!/bin/bash
# Flame graphs beside report folded and flamegraph.pl, and a page of a million samples in Chromium.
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

heading "a page of $SAMPLES samples with stacks"
figure "size (MB)" "$(calc "$(stat -c %s page.html) / 1e6")" "<= 10"
if [[ $CHROMIUM && -d $NODE_MODULES/playwright-core ]]; then
	for _ in 1 2 3; do node "$TOP/t/browser/timing.js" measure page.html; done >timings
	figure "from opening to usable (ms)" "$(cut -d' ' -f1 timings | median)" "<= 2000"
	figure "slowest redraw of a selection (ms)" "$(cut -d' ' -f2 timings | median)" "<= 200"
else
	echo "not measured: needs chromium, and npm ci --prefix t/browser"
fi

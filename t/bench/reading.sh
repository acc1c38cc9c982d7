#!/bin/bash
# How fast perf's text and profiles are read, beside md5sum, perf's own collapser and sort;
# and what a profile of the default size limit takes in each view.
# shellcheck source=t/bench/common.bash
source "$(dirname "$0")/common.bash"

TEXT_BYTES=300000000
ROWS=10000000
ADDRESSES=300000

one_cpu() { taskset -c 0 "$@"; }
peak_mib() {
	/usr/bin/time -f %M -o peak "$@" >/dev/null
	calc "$(<peak) / 1024"
}
compare() { figure "$1" "$RATIO" "$2" "$OURS_S s against $PEER_S s"; }

record() {
	perf record -q -g -e cpu-clock -c 50000 --no-bpf-event -B -N -o "$1" -- "$HELPERS/maze" "$2"
}

: >script.txt
while (($(stat -c %s script.txt) < TEXT_BYTES)); do
	record long.data 3
	perf script -i long.data >>script.txt
done
record short.data 1

checksum() { one_cpu md5sum script.txt; }
folded() { one_cpu poor-perf report folded script.txt; }
convert() { one_cpu poor-perf convert script.txt; }
convert_stacks() { one_cpu poor-perf convert -g script.txt; }
data_folded() { poor-perf report folded short.data; }
data_collapsed() { perf script report stackcollapse -i short.data; }

heading "$(($(stat -c %s script.txt) / 1000000)) MB of perf script text," \
	"$(folded | wc -l) distinct stacks; time as a multiple of md5sum's"
paired 5 folded checksum
compare "report folded" "<= 0.6"
paired 5 convert checksum
compare "convert" "<= 1"
paired 5 convert_stacks checksum
compare "convert -g" "<= 1"
figure "convert -g, peak memory (MiB)" "$(peak_mib poor-perf convert -g script.txt)" "<= 16"

heading "perf.data to folded stacks; time as a multiple of perf's stackcollapse"
if data_collapsed >/dev/null 2>&1; then
	paired 3 data_folded data_collapsed
	compare "report folded" ""
else
	echo "not measured: this perf cannot run its Python scripts"
fi

# The real rows, again and again.
poor-perf convert script.txt | tail -n +2 >rows.txt
rm script.txt
repeat_rows() {
	local copies=$(($1 / $(wc -l <rows.txt) + 1))
	while ((copies--)); do cat rows.txt; done >repeated.txt
	head -n "$1" repeated.txt
	rm repeated.txt
}
repeat_rows $ROWS >many.txt
repeat_rows $((ROWS / 10)) >few.txt

top_many() { poor-perf report top many.txt; }
top_few() { poor-perf report top few.txt; }
pipeline() { cut -d';' -f4-7 many.txt | sort | uniq -c | sort -rn; }

heading "report top on $ROWS rows, $(top_many | wc -l) distinct"
paired 3 pipeline top_many
compare "times as fast as cut | sort | uniq -c | sort -rn" ">= 10"
paired 5 top_many top_few
compare "time, as a multiple of that for a tenth of the rows" "<= 11"
figure "peak memory (MiB)" "$(peak_mib poor-perf report top many.txt)" "" \
	"$(peak_mib poor-perf report top few.txt) for a tenth of the rows"
rm few.txt

awk -v rows=$ROWS -v addresses=$ADDRESSES 'BEGIN {
	srand(1)
	for (row = 0; row < rows; row++) {
		a = int(rand() * addresses)
		printf "%.0f;%d;%d;worker%d;/usr/lib/libmodule%d.so.1;0x%x;function_number_%d\n",
			1e12 + row * 1e6, row % 4, 1000 + a % 7, a % 7, a % 23, 4096 + 4 * a, a / 40
	}
}' >many.txt
heading "report top on $ROWS rows, $(top_many | wc -l) distinct and evenly spread"
paired 3 pipeline top_many
compare "times as fast as cut | sort | uniq -c | sort -rn" ">= 4"
rm many.txt

VIEWS=(top "top --by process" "top --by function --json --limit 1000" sessions "sessions --json" why
	"why --json" "why --sort length" folded "diff --before 1-99 --after 100-9999999" flame)

# measure FILE VIEW: prints its peak memory in KiB, and its CPU time.
measure() {
	# shellcheck disable=SC2086 # a view has options
	/usr/bin/time -f '%M %U %S' -o used poor-perf report $2 "$1" >/dev/null 2>&1
	awk '{ print $1, $2 + $3 }' used
}

for shape in ${SHAPES:-sessions breakdowns tasks addresses stacks files}; do
	"$TOP/t/bench/long-profile" "$shape" 256 >year.txt
	"$TOP/t/bench/long-profile" "$shape" 64 >quarter.txt
	for view in "${VIEWS[@]}"; do
		echo "$(measure year.txt "$view") $(measure quarter.txt "$view") $view"
	done >views
	heading "256 MiB of $shape, in ${#VIEWS[@]} views"
	read -r kib _ _ _ view < <(sort -k1,1nr views)
	figure "highest peak memory (MiB)" "$(calc "$kib / 1024")" "< 256" "$view"
	figure "their time, as a multiple of that for a quarter" \
		"$(awk '{ year += $2; quarter += $4 } END { printf "%.3g", year / quarter }' views)" "<= 5" \
		"the slowest takes $(cut -d' ' -f2 views | sort -g | tail -n 1) s"
done

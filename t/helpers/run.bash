# Reads the profile of a run with awk alone, for its tests and its benchmark.

# rows DIR PROGRAM [AWK_OPTION...]: runs PROGRAM on each row, whose fields are in the array "row".
rows() {
	awk -F';' "${@:3}" '
		/^\$ / { count = split(substr($0, 3), names); next }
		/^#/ { next }
		{ for (i = 1; i <= count; i++) row[names[i]] = $i }
	'"$2" "$1/profile.txt"
}

# time_in DIR STATE FUNCTION: the nanoseconds in a state, with the function on the stack.
# The frames' paths are cut off first, since the directory of a build may be named like a function.
time_in() {
	rows "$1" '
		{ gsub(/@[^|]*/, "", row["stack"]) }
		row["event"] == "wall-clock" && row["state"] ~ state &&
			row["stack"] ~ "(^|[^[:alnum:]_])" name "($|[^[:alnum:]_])" { sum += row["weight"] }
		END { printf "%.0f\n", sum }' -v state="$2" -v name="$3"
}

# threads DIR PROGRAM: runs PROGRAM on each thread: message, whose values are in the array "thread".
threads() {
	awk '
		$4 != "thread:" { next }
		{
			delete thread
			for (i = 5; i <= NF; i++)
				thread[substr($i, 1, index($i, "=") - 1)] = substr($i, index($i, "=") + 1)
		}
	'"$2" "$1/profile.txt"
}

# fact DIR NAME KEY: one fact of each thread of that name.
fact() {
	threads "$1" "thread[\"name\"] == \"$2\" { print thread[\"$3\"] }"
}

# worst_gap DIR: by how many percent, at worst, a thread's rows miss its lifetime.
worst_gap() {
	{
		rows "$1" 'row["event"] == "wall-clock" { print row["tid"], row["weight"], 0 }'
		threads "$1" '{ printf "%s 0 %.0f\n", thread["tid"], thread["end_ns"] - thread["start_ns"] }'
	} | awk '
		{ rows[$1] += $2; life[$1] += $3 }
		END {
			worst = NR ? 0 : 100
			for (tid in life) {
				gap = life[tid] ? 100 * (rows[tid] - life[tid]) / life[tid] : 100
				if (gap * gap > worst * worst) worst = gap < 0 ? -gap : gap
			}
			print worst
		}'
}

# own DIR STEP: what t/helpers/timed measured for the step, by its own clock.
own() {
	awk -v step="$2" '$1 == step { print $2 }' "$1/out/stdout.log"
}

# percent_off A B
percent_off() {
	awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f\n", b ? 100 * (a > b ? a - b : b - a) / b : 100 }'
}

# near A B [PERCENT]
near() {
	awk "BEGIN { exit !($(percent_off "$1" "$2") <= ${3:-5}) }" ||
		fail "$1 is not within ${3:-5}% of $2"
}

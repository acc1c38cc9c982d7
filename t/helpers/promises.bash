# Compares today's output with what each release gave, which is kept under t/promises in a directory
# named for the release's commit. Those files are never regenerated: a release adds a directory.
#
# Both sides go through a filter that prints one fact a line. Every released fact must still be
# there, so an addition passes, and a removal or a changed value fails.

PROMISES=$TOP/t/promises

releases() {
	echo a99fa2c c9f9928
}

# promised FILE: its path in $RELEASE, or if that is not set, in each release that has it.
promised() {
	compgen -G "$PROMISES/${RELEASE:-*}/$1" || fail "${RELEASE:-t/promises} has no $1"
}

# assert_kept FILE [FILTER...]: compares standard input with each promised FILE.
assert_kept() {
	local filter=("${@:2}") file files
	((${#filter[@]})) || filter=(cat)
	files=$(promised "$1") || return
	"${filter[@]}" | LC_ALL=C sort >today.facts
	while read -r file; do
		"${filter[@]}" <"$file" | LC_ALL=C sort >released.facts
		[[ -s released.facts ]] || fail "$file holds no facts" || return
		LC_ALL=C comm -23 released.facts today.facts >broken
		[[ ! -s broken ]] || fail "no longer true, of $file:"$'\n'"$(head -n 20 broken)" || return
	done <<<"$files"
}

# assert_same FILE: for output that scripts read line by line, where an addition is a change.
assert_same() {
	diff -u "$PROMISES/$RELEASE/$1" -
}

# The value at each path, and the length of each array. Words for people need only be there.
json_facts() {
	jq -rs 'paths as $path | getpath($path) |
		if type == "object" then "object"
		elif type == "array" then "array of \(length)"
		elif type == "string" and ($path[-1] | IN("summary", "advice")) then "words"
		else tojson end |
		"\($path | map(tostring) | join(".")) \(.)"'
}

# json_keys LABEL: the path of each key, without the indexes of arrays.
json_keys() {
	jq -r --arg name "$1" 'paths | select(last | type == "string") |
		"\($name) " + (map(if type == "number" then "[]" else ".\(.)" end) | add)' | sort -u
}

# table_facts SEPARATOR: each cell by its row and its column's heading, and each table's length.
# A line "==> NAME <==" starts a table.
table_facts() {
	awk -F"$1" '
		function finish() { if (table) print table, row, "rows" }
		/^==> / { finish(); table = $0; row = -1; next }
		{ sub(/^ +/, "") }
		!++row { split($0, heading); next }
		{ for (i = 1; i <= NF; i++) print table, "row", row, heading[i] "=" $i }
		END { finish() }'
}

# profile_names: the columns, the messages and the messages' keys of the profile on standard input.
profile_names() {
	awk '
		/^\$ / {
			count = split(substr($0, 3), columns, ";")
			for (i = 1; i <= count; i++) print "column", i, columns[i]
		}
		sub(/^# [-0-9]+ [:0-9]+: /, "") {
			name = $0
			sub(/(:.*| [0-9]+)$/, "", name)
			print "message", name
			for (i = 2; i <= NF; i++)
				if ($i ~ /^[a-z_]+=/) print "key", name, substr($i, 1, index($i, "=") - 1)
		}' | sort -u
}

# Each metric's type and name, and each value of each of its labels.
metric_facts() {
	sed -E '/^# HELP/d; /^#/!s/ .*//' |
		awk -F'[{,}]' '/^#/ || NF == 1 { print; next } { for (i = 2; i < NF; i++) print $1, $i }' |
		sort -u
}

# make_hook: makes ./hook, a program for --exec that saves its input as ./document.
make_hook() {
	printf '#!/bin/sh\ncat >%q\n' "$PWD/document" >hook
	chmod +x hook
}

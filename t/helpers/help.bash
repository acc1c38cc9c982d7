# Reads poor-perf's own --help.

names_in_help() {
	poor-perf "$@" --help | sed -nE 's/^  ([a-z][a-z0-9-]*) +[^ ].*/\1/p'
}

# One a line: the main job (an empty line), each command, and each view of report.
all_commands() {
	echo
	names_in_help
	names_in_help report | sed 's/^/report /'
}

# The scenes of t/helpers/parties.c, for the benchmark and for the captures of t/replay. The caller
# has loaded cgroups.bash, and has a watchdog on the thread "loop" with the FIFO ./control.

# The threshold with which a scene's miss is seen, and the host's own delays seldom are.
threshold_of() {
	if [[ $1 == tlb ]]; then echo 200us; else echo 10ms; fi
}

# in_new_cgroup DIRECTORY COMMAND...: the directory is removed once its limits have been read.
in_new_cgroup() {
	MADE_CGROUPS=("$1" "${MADE_CGROUPS[@]}")
	within "$@"
}

remove_cgroups() {
	local group
	for group in "${MADE_CGROUPS[@]}"; do rmdir "$group"; done
	MADE_CGROUPS=()
}

# stage SCENE [OPTION...]: prints "TID FROM_NS TO_NS ROOT_TID" for each miss.
stage() {
	local parties=("$HELPERS/parties" -c "$CPU" "${@:2}") group
	case $1 in
	fair-server) "${parties[@]}" -s "$1" -u 1200000 ;;
	quota)
		group=$(make_cgroup cpu poor-perf-test)
		set_quota "$group" 20000 100000
		in_new_cgroup "$group" "${parties[@]}" -s quota -u 60000
		;;
	freeze)
		group=$(findmnt -nfo TARGET -t cgroup2)/poor-perf-test
		mkdir "$group"
		in_new_cgroup "$group" "${parties[@]}" -s stop -u 40000 -z "$group/cgroup.freeze"
		;;
	freeze-v1)
		group=$(make_cgroup freezer poor-perf-test)
		in_new_cgroup "$group" "${parties[@]}" -s stop -u 40000 -z "$group/freezer.state"
		;;
	container) unshare --pid --fork "${parties[@]}" -s retries -f control ;;
	renamed | own-lock | rwlock | wait-then-hog | tlb | stop) "${parties[@]}" -s "$1" ;;
	*) "${parties[@]}" -s "$1" -f control ;;
	esac
}

# Cgroups, in either version, for tests and benchmarks.

is_cgroup_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

# make_cgroup CONTROLLER NAME: makes one, and prints its directory.
make_cgroup() {
	local group=/sys/fs/cgroup/$1/$2
	if is_cgroup_v2; then group=/sys/fs/cgroup/$2; fi
	mkdir "$group" && echo "$group"
}

# set_quota DIRECTORY QUOTA_US PERIOD_US
set_quota() {
	if is_cgroup_v2; then
		echo "$2 $3" >"$1/cpu.max"
	else
		echo "$3" >"$1/cpu.cfs_period_us" && echo "$2" >"$1/cpu.cfs_quota_us"
	fi
}

# set_realtime_budget DIRECTORY RUNTIME_US PERIOD_US: needs version 1, and CONFIG_RT_GROUP_SCHED.
set_realtime_budget() {
	echo "$3" >"$1/cpu.rt_period_us" && echo "$2" >"$1/cpu.rt_runtime_us"
}

# within DIRECTORY COMMAND...
within() (
	echo "$BASHPID" >"$1/cgroup.procs" && exec "${@:2}"
)

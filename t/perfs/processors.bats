#!/usr/bin/env bats
# Processors that this machine is not. The real perf looks events up in its own tables for
# $PERF_CPUID, and in a sysfs of ours. There each PMU is the software one, and each event is a clock.

load ../helpers/common
load ../helpers/counting

setup() {
	common_setup
	need_perf
	export SYSFS_PATH=$PWD/sys
	mkdir -p sys/devices
	ln -s /sys/devices/system sys/devices/system

	# The generic events would reach this machine's counters. Here a PMU has them by an alias.
	# The dummy event needs its PMU named, since all of ours have the software PMU's number.
	fake_perf <<-'EOF'
		words=("${@//L1-dcache-load-misses/generic_l1}")
		words=("${words[@]//LLC-load-misses/generic_llc}")
		exec perf "${words[@]/#dummy/software/config=9/}"
	EOF
}

# pmu NAME CPUS EVENT...: CPUS may be empty.
pmu() {
	local directory=sys/bus/event_source/devices/$1 name
	mkdir -p "$directory"/{format,events}
	echo 1 >"$directory/type"
	[[ ! $2 ]] || echo "$2" >"$directory/cpus"
	for name in event umask cmask edge inv; do echo config1:0-31 >"$directory/format/$name"; done
	for name in "${@:3}"; do echo event=1 >"$directory/events/$name"; done
}

# processor CPUID EVENT: skips unless this perf's tables give that processor the event.
processor() {
	export PERF_CPUID=$1
	perf stat -e "$2" true 2>/dev/null || skip "this perf has no $2 for $1"
}

# events QUESTION: sets $output to the events that would be sampled.
events() {
	run -0 --separate-stderr poor-perf ask "$1" --perf ./perf --dry-run
	output=$(grep -oP ' -e \K\S+' <<<"$output" | grep -vx dummy | xargs)
}

@test "a core's PMU is recognised by any name, and an uncore's is not taken for one" {
	pmu arm_dsu_0 '' cycles
	events cpu
	assert_output cpu-clock
	local core
	for core in armv7_cortex_a7:cpu_cycles armv8_cortex_a53:cpu_cycles armv8_pmuv3_0:cpu_cycles \
		apple_icestorm_pmu:cycles cpu_atom:cpu-cycles; do
		rm -r sys/bus
		pmu "${core%:*}" 0 "${core#*:}"
		events cpu
		assert_output cycles
	done
}

@test "on Zen the last level is the loads from DRAM, near and far" {
	pmu cpu '' cpu-cycles
	processor AuthenticAMD-23-31-0 ls_refills_from_sys.ls_mabresp_lcl_dram
	run -0 --separate-stderr poor-perf ask cache-misses --perf ./perf -- "$HELPERS/known" spin 50
	assert_output --regexp 'Level 2 misses.*spin_in_user_code.*Last-level misses.*spin_in_user_code'
	assert_regex "${stderr?}" 'ls_rd_blk_c -e [a-z_.]*_lcl_dram -e [a-z_.]*_rmt_dram '
}

@test "Zen 3 has those loads under other names" {
	pmu cpu '' cpu-cycles
	processor AuthenticAMD-25-1-1 ls_dmnd_fills_from_sys.mem_io_local
	events cache-misses
	assert_output "$(echo l2_cache_req_stat.ls_rd_blk_c ls_dmnd_fills_from_sys.mem_io_{local,remote})"
}

@test "so do Zen 4 and 5" {
	pmu cpu '' cpu-cycles
	local fills=ls_dmnd_fills_from_sys level2=l2_cache_req_stat.ls_rd_blk_c
	processor AuthenticAMD-25-11-1 $fills.dram_io_near
	events cache-misses
	assert_output "$level2 $fills.dram_io_near $fills.dram_io_far"
	processor AuthenticAMD-26-2-1 $fills.dram_io_near
	events cache-misses
	assert_output --regexp "^$level2 $fills.dram_io_(all|near $fills.dram_io_far)\$"
}

@test "an ARM core without a last-level counter leaves that level out" {
	pmu armv8_cortex_a53 "$(</sys/devices/system/cpu/online)" cpu_cycles l1d_cache_refill l2d_cache_refill
	PERF_CPUID=none events cache-misses
	assert_output 'l1d_cache_refill l2d_cache_refill'
	assert_regex "$stderr" 'left out of the answer: Last-level misses'
}

@test "each kind of core is asked for the events that it has, and stalls are a share of its cycles" {
	(($(nproc) > 1)) || skip "this needs two CPUs"
	export PERF_CPUID=none
	pmu armv8_cortex_a55 0 cpu_cycles l1d_cache_refill
	pmu armv8_cortex_a78 1 cpu_cycles l1d_cache_refill l2d_cache_refill stall_backend_mem
	events cache-misses
	assert_output "$(echo armv8_cortex_a{55,78}/l1d_cache_refill/ armv8_cortex_a78/l2d_cache_refill/)"
	assert_regex "$stderr" 'Level 2 misses: no counter on armv8_cortex_a55'
	events memory-stalls
	assert_output --regexp '^armv8_cortex_a78/stall_backend_mem/ armv8_cortex_a78/(cpu_)?cycles/$'

	# The exec is on a CPU that the first of those events does not cover.
	ln -s /sys/bus/event_source/devices/software sys/bus/event_source/devices
	run -0 --separate-stderr poor-perf ask cache-misses --perf ./perf -- \
		taskset -c 1 "$HELPERS/known" spin 50
	assert_output --regexp 'Level 1 misses.*spin_in_user_code.*Level 2 misses.*spin_in_user_code'
}

@test "Gracemont has counters of its own for stalls" {
	(($(nproc) > 1)) || skip "this needs two CPUs"
	pmu cpu_core 0 cpu-cycles cpu_cycles generic_l1
	pmu cpu_atom 1 cpu-cycles cpu_cycles
	processor GenuineIntel-6-97-2 cpu_atom/mem_bound_stalls.load/
	events memory-stalls
	assert_output --regexp '^cpu_atom/mem_bound_stalls.load/ cpu_core/exe_activity.bound_on_loads/ cpu_atom/.* cpu_core/'
	events cache-misses
	assert_output --partial cpu_core/L1-dcache-load-misses/
	refute_output --partial cpu_atom/L1-dcache-load-misses/
}

@test "topdown uses perf's metrics on Zen 4 and 5, also if the trial gave them no value" {
	pmu cpu '' cpu-cycles
	fake_perf <<-'EOF'
		[[ $* != *' -I '* ]] || exec perf "$@"
		perf "$@" | sed -E 's/;[0-9.]*;%/;;%/'
	EOF
	local cpuid
	for cpuid in AuthenticAMD-25-11-1 AuthenticAMD-26-2-1; do
		processor $cpuid de_no_dispatch_per_slot.backend_stalls
		run -0 --separate-stderr poor-perf stat topdown --perf ./perf --csv --duration 100ms
		assert_regex "$stderr" '-M PipelineL1,PipelineL2'
		# Every event counts the same, so each is one of the 6 or 8 slots of a cycle.
		assert_between 1 "$(cell retiring_percent)" 100
		assert_between 1 "$(cell heavy_operations_percent)" 100
	done
}

#!/usr/bin/env bats
# The names of modules, which the guests' kernels have.

load vm/common

module_names() {
	poor-perf report folded "$@" 2>/dev/null | grep -c ';ext4_' || true
}

@test "a module is named and has its build id; not so one that lay elsewhere" {
	poor-perf run --output r -- dd if=/dev/zero of=/var/tmp/zeros bs=4k count=4000 conv=fsync 2>/dev/null
	assert grep -qE 'file: path=\[ext4\] build_id=[0-9a-f]{40}$' r/profile.txt
	assert [ "$(module_names r)" -gt 0 ]
	assert [ "$(module_names r/perf.data --event on_cpu)" -gt 0 ]

	sed -E '/^ext4 /s/0xffffffff/0xfffffffe/' /proc/modules >moved
	mount --bind moved /proc/modules
	run poor-perf report top r/perf.data --event on_cpu
	umount /proc/modules
	refute_output --partial ' ext4_'
	assert_output --partial 'no symbols for 1 file ([ext4]: it was replaced'
}

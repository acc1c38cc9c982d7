#include "trace/mechanisms.h"

/* Where a stack shows several, the first counts: memory.high is enforced by reclaim, for one. */
static const struct mechanism mechanisms[] = {
	{ WORK_MEMORY_HIGH,
	  "being throttled at its cgroup's memory.high",
	  "raise that cgroup's memory.high, or make it use less memory",
	  { "mem_cgroup_handle_over_high", "__mem_cgroup_handle_over_high", "reclaim_high" } },
	{ WORK_OUT_OF_MEMORY,
	  "the out-of-memory killer",
	  "give the machine or the cgroup more memory; the kernel's log says who was "
	  "killed",
	  { "out_of_memory", "oom_kill_process" } },
	{ WORK_CONSOLE,
	  "printk to a console",
	  "stop the source of those messages (dmesg), or keep them off the console "
	  "(kernel.printk, no serial console)",
	  { "console_unlock", "console_flush_all", "vprintk_emit", "serial8250_console_write",
	    "uart_console_write" } },
	{ WORK_STOP_MACHINE,
	  "stop_machine",
	  "keep CPU hotplug, module unloading and changes of clocksource out of the "
	  "time-critical hours",
	  { "multi_cpu_stop", "stop_machine*", "stop_cpus", "__stop_cpus" } },
	{ WORK_CODE_PATCHING,
	  "patching the kernel's code",
	  "start tracing, BPF programs and whatever turns on a static key before the "
	  "time-critical work",
	  { "text_poke*", "smp_text_poke*", "jump_label_update", "ftrace_modify_all_code" } },
	{ WORK_CGROUP_MOVE,
	  "moving a task between cgroups",
	  "start tasks in their cgroup (CLONE_INTO_CGROUP), or mount cgroup2 with "
	  "favordynmods",
	  { "cgroup_procs_write_start", "cgroup_attach_task", "cgroup_attach_lock" } },
	{ WORK_RCU,
	  "an RCU grace period",
	  "keep that call out of the time-critical path, or make grace periods short "
	  "(/sys/kernel/rcu_expedited)",
	  { "synchronize_rcu*", "__wait_rcu_gp", "rcu_barrier", "synchronize_srcu*",
	    "__synchronize_srcu", "synchronize_net" } },
	{ WORK_ALL_CPUS,
	  "work that every CPU must do",
	  "let the kworkers run on every CPU, or keep that call out of the "
	  "time-critical path",
	  { "__lru_add_drain_all", "lru_add_drain_all", "lru_cache_disable",
	    "schedule_on_each_cpu" } },
	{ WORK_FIRMWARE_CALL,
	  "a call of the firmware",
	  "find what reads those EFI variables or ACPI sensors, and make it do so "
	  "less often",
	  { "efi_call*", "__efi_call", "efi_call_rts", "acpi_ps_execute_method",
	    "acpi_ex_system_do_stall" } },
	{ WORK_NUMA_BALANCING,
	  "NUMA balancing",
	  "bind the process to a node (numactl), or turn kernel.numa_balancing off",
	  { "task_numa_work", "do_numa_page", "do_huge_pmd_numa_page", "change_prot_numa",
	    "migrate_misplaced*" } },
	{ WORK_LOCK_SPIN,
	  "spinning for a lock",
	  "it spun for a kernel lock that a running thread held: keep that call out "
	  "of the time-critical path",
	  { "rwsem_spin_on_owner", "rwsem_optimistic_spin", "mutex_spin_on_owner",
	    "rtmutex_spin_on_owner", "rt_mutex_slowlock_block", "osq_lock",
	    "native_queued_spin_lock_slowpath", "__pv_queued_spin_lock_slowpath",
	    "queued_spin_lock_slowpath" } },
	{ WORK_COMPACTION,
	  "memory compaction",
	  "keep compaction out of allocations (transparent_hugepage/defrag), or "
	  "reserve the huge pages at boot",
	  { "try_to_compact_pages", "compact_zone*", "compaction_alloc*", "isolate_migratepages*",
	    "isolate_freepages*" } },
	{ WORK_RECLAIM,
	  "memory reclaim",
	  "give the machine or the cgroup more memory, or keep more of it free "
	  "(vm.min_free_kbytes, vm.watermark_scale_factor)",
	  { "try_to_free_pages", "try_to_free_mem_cgroup_pages", "balance_pgdat", "shrink_node*",
	    "shrink_slab", "shrink_folio_list", "shrink_page_list" } },
	{ WORK_PAGE_MIGRATION,
	  "the migration of pages",
	  "keep locked pages where they are (vm.compact_unevictable_allowed=0, "
	  "vm.compaction_proactiveness=0)",
	  { "migration_entry_wait*", "pmd_migration_entry_wait", "migrate_pages*" } },
	{ WORK_SWAP,
	  "swapping in",
	  "lock that memory (mlockall), or give its cgroup no swap (memory.swap.max)",
	  { "do_swap_page", "swap_read*", "swapin_readahead" } },
	{ WORK_JOURNAL,
	  "a commit of the file system's journal",
	  "give those files a file system of their own, or allocate them beforehand "
	  "and use fdatasync",
	  { "jbd2_log_wait_commit", "wait_transaction_locked", "jbd2_journal_commit_transaction",
	    "xlog_wait*", "xlog_force_lsn", "btrfs_commit_transaction" } },
	{ WORK_WRITEBACK,
	  "writeback",
	  "leave the writing to another thread, or have writeback begin sooner "
	  "(vm.dirty_background_bytes)",
	  { "balance_dirty_pages", "wb_writeback", "wait_on_page_writeback",
	    "folio_wait_writeback*", "folio_wait_stable", "wbt_wait" } },
	{ WORK_PAGE_CACHE,
	  "dropping the page cache",
	  "truncate and delete large files in small steps, and do not write to "
	  "vm.drop_caches",
	  { "drop_pagecache_sb", "invalidate_mapping_pages", "truncate_inode_pages_range" } },
	{ WORK_FORK,
	  "a fork",
	  "start programs with posix_spawn, or keep large buffers out of the fork "
	  "(MADV_DONTFORK)",
	  { "dup_mmap", "copy_page_range" } },
	{ WORK_UNMAPPING,
	  "unmapping memory",
	  "free large mappings in small steps, or use huge pages for them",
	  { "exit_mmap", "unmap_vmas" } },
	{ WORK_COPY_ON_WRITE,
	  "copy-on-write faults",
	  "start programs with posix_spawn, or keep that memory out of the fork "
	  "(MADV_DONTFORK)",
	  { "do_wp_page", "wp_page_copy", "do_huge_pmd_wp_page" } },
	{ WORK_HUGE_PAGES,
	  "making huge pages",
	  "touch that memory beforehand, or leave it small pages (MADV_NOHUGEPAGE)",
	  { "do_huge_pmd_anonymous_page", "collapse_huge_page", "khugepaged" } },
	{ WORK_TLB_FLUSH,
	  "TLB flushes",
	  "stop unmapping and trimming memory in that process (M_TRIM_THRESHOLD, "
	  "M_MMAP_MAX), or do that work in a process of its own",
	  { "flush_tlb_mm_range", "native_flush_tlb_multi", "kvm_flush_tlb_multi",
	    "flush_tlb_kernel_range", "flush_tlb_func", "arch_tlbbatch_flush" } },
	{ WORK_IPI,
	  "calls on other CPUs",
	  "make that call less often: each one interrupts the other CPUs, and waits "
	  "for them",
	  { "smp_call_function*", "on_each_cpu*" } },
	{ WORK_PAGE_FAULTS,
	  "page faults",
	  "allocate and touch that memory beforehand, and lock it (mlockall)",
	  { "asm_exc_page_fault", "do_user_addr_fault", "do_page_fault", "handle_mm_fault",
	    "__handle_mm_fault" } },
	{ WORK_BUSY_WAIT,
	  "a driver's busy wait",
	  "keep calls of that driver off this CPU, or see if a newer one sleeps there",
	  { "delay_tsc", "delay_halt", "__const_udelay", "__udelay", "__delay" } },
	{ WORK_USER_SPIN,
	  "spinning on a lock, whose holder cannot be known",
	  "use a mutex with PTHREAD_PRIO_INHERIT in place of that spin lock",
	  { NULL } },
	{ WORK_FAIR_SERVER,
	  "the fair server's slot, in which starved normal tasks run",
	  "let that real-time task sleep, or keep normal tasks off that CPU "
	  "(isolcpus, cpuset): they get a slot once they have starved",
	  { NULL } },
	{ WORK_IDLE_EXIT,
	  "leaving an idle state",
	  "keep that CPU out of that state (/dev/cpu_dma_latency, or "
	  "pm_qos_resume_latency_us)",
	  { NULL } },
	{ WORK_INTERRUPTS_OFF,
	  "kernel code with interrupts off",
	  "keep what makes that call off this CPU, or use a PREEMPT_RT kernel",
	  { NULL } },
	{ WORK_HYPERVISOR,
	  "the hypervisor",
	  "look at the host: pin this guest's CPUs, give them a real-time priority, "
	  "or put less on it",
	  { NULL } },
	{ WORK_FIRMWARE,
	  "the firmware, or a hypervisor that does not show itself",
	  "measure it with hwlatdetect, and turn the firmware's power and health "
	  "monitoring off",
	  { NULL } },
	{ .work = WORK_NONE },
};

const struct mechanism *mechanism_of(enum kernel_work work)
{
	const struct mechanism *mechanism = mechanisms;

	while (mechanism->work && mechanism->work != work)
		mechanism++;
	return mechanism;
}

bool kernel_function_is(struct text name, const char *pattern)
{
	struct text wanted;

	if (name.bytes[0] != pattern[0])
		return false;
	wanted = text_of(pattern);
	if (wanted.bytes[wanted.length - 1] != '*')
		return text_equal(text_cut(&name, '.'), wanted);
	return name.length >= wanted.length - 1 && !memcmp(name.bytes, pattern, wanted.length - 1);
}

/* The first that the function shows, of those before end; or end. */
static const struct mechanism *find_before(const struct mechanism *end, struct text name)
{
	for (const struct mechanism *each = mechanisms; name.length && each < end; each++)
		for (size_t i = 0; i < MECHANISM_FUNCTIONS && each->functions[i]; i++)
			if (kernel_function_is(name, each->functions[i]))
				return each;
	return end;
}

static bool is_spin_lock(struct text name)
{
	return text_contains(name, "spin_lock") || text_contains(name, "spinlock") ||
	       text_contains(name, "SpinLock");
}

enum kernel_work mechanism_in(const struct sample *sample)
{
	const struct mechanism *found = &mechanisms[COUNT_OF(mechanisms) - 1];

	if (sample->frames->kind == FRAME_USER)
		return is_spin_lock(sample->frames->name) ? WORK_USER_SPIN : WORK_NONE;
	for (size_t i = 0; i < sample->depth && sample->frames[i].kind != FRAME_USER; i++)
		found = find_before(found, sample->frames[i].name);
	return found->work;
}

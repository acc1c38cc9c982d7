#include "trace/kernel_names.h"

#include "trace/mechanisms.h"

/* A name that ends in '*' is a prefix. */
struct interrupt_entry {
	const char *function;
	const char *interrupt; /* NULL if the function does not tell which */
};

static const struct interrupt_entry interrupt_entries[] = {
	/* Softirqs. The linker gives __do_softirq's address a second name. */
	{ "run_timer_softirq", "softirq TIMER" },
	{ "hrtimer_run_softirq", "softirq HRTIMER" },
	{ "net_rx_action", "softirq NET_RX" },
	{ "net_tx_action", "softirq NET_TX" },
	{ "blk_done_softirq", "softirq BLOCK" },
	{ "irq_poll_softirq", "softirq IRQ_POLL" },
	{ "tasklet_action*", "softirq TASKLET" },
	{ "tasklet_hi_action", "softirq HI" },
	{ "run_rebalance_domains", "softirq SCHED" },
	{ "sched_balance_softirq", "softirq SCHED" },
	{ "rcu_core_si", "softirq RCU" },
	{ "__do_softirq", "softirq" },
	{ "__softirqentry_text_start", "softirq" },
	{ "handle_softirqs", "softirq" },
	{ "do_softirq*", "softirq" },
	{ "do_current_softirqs", "softirq" },

	/* Between CPUs. */
	{ "generic_smp_call_function_single_interrupt", "irq call_function" },
	{ "flush_smp_call_function_queue", "irq call_function" },
	{ "__flush_smp_call_function_queue", "irq call_function" },
	{ "asm_sysvec_call_function*", "irq call_function" },
	{ "call_function_interrupt", "irq call_function" },
	{ "call_function_single_interrupt", "irq call_function" },
	{ "asm_sysvec_reschedule_ipi", "irq reschedule" },
	{ "reschedule_interrupt", "irq reschedule" },
	{ "handle_IPI", "irq IPI" },
	{ "do_handle_IPI", "irq IPI" },
	{ "ipi_handler", "irq IPI" },

	{ "hrtimer_interrupt", "irq local_timer" },

	/* Any: the generic code, x86, arm64, arm, RISC-V, PowerPC and s390. */
	{ "handle_irq_event*", NULL },
	{ "__handle_irq_event_percpu", NULL },
	{ "irq_exit*", NULL },
	{ "__irq_exit_rcu", NULL },
	{ "irq_thread_fn", NULL },
	{ "irq_forced_thread_fn", NULL },
	{ "__irqentry_text_start", NULL },
	{ "irq_entries_start", NULL },
	{ "common_interrupt", NULL },
	{ "asm_common_interrupt", NULL },
	{ "asm_sysvec_*", NULL },
	{ "sysvec_*", NULL },
	{ "__sysvec_*", NULL },
	{ "fred_extint", NULL },
	{ "fred_sysvec_*", NULL },
	{ "apic_timer_interrupt", NULL },
	{ "smp_apic_timer_interrupt", NULL },
	{ "ret_from_intr", NULL },
	{ "do_IRQ", NULL },
	{ "gic_handle_irq", NULL },
	{ "el0_interrupt", NULL },
	{ "el1_interrupt", NULL },
	{ "el0_irq*", NULL },
	{ "el1_irq", NULL },
	{ "el0t_64_irq*", NULL },
	{ "el1h_64_irq*", NULL },
	{ "__irq_svc", NULL },
	{ "__irq_usr", NULL },
	{ "handle_riscv_irq", NULL },
	{ "hardware_interrupt_common*", NULL },
	{ "do_io_irq", NULL },
	{ "do_ext_irq", NULL },
};

/* These run on the way out of an interrupt, and their time is the task's again. */
static const char *const leaving_interrupt[] = {
	"irqentry_exit*",
	"exit_to_user_mode*",
	"preempt_schedule_irq",
	"do_notify_resume",
};

/* An interrupt that was held off arrives in one of these. */
static const char *const enabling_interrupts[] = {
	"_raw_spin_unlock_irq*", "_raw_read_unlock_irq*", "_raw_write_unlock_irq*",
	"finish_task_switch",	 "arch_local_irq_*",
};

/* Parts of the names of the idle loop's functions, on all architectures. */
static const char *const idling[] = {
	"idle", "halt",	  "mwait", "cstate",	  "wfi",  "suspend",	"psci",
	"cede", "snooze", "sched", "task_switch", "nohz", "ct_kernel_", "rcu_eqs",
};

static const char *const syscall_prefixes[] = {
	"__x64_sys_", "__ia32_sys_", "__arm64_sys_", "__riscv_sys_", "__s390x_sys_",
	"__se_sys_",  "__do_sys_",   "sys_",	     "ksys_",
};

bool kernel_thread_serves_interrupts(struct text name, enum share_kind *kind)
{
	if (text_starts_with(name, "irq/"))
		*kind = SHARE_IRQ;
	else if (text_starts_with(name, "ksoftirqd/") || text_starts_with(name, "ktimers/") ||
		 text_starts_with(name, "ktimersoftd/"))
		*kind = SHARE_SOFTIRQ;
	else
		return false;
	return true;
}

static bool is_leaving_interrupt(struct text name)
{
	for (size_t i = 0; i < COUNT_OF(leaving_interrupt); i++)
		if (kernel_function_is(name, leaving_interrupt[i]))
			return true;
	return false;
}

/* Frames come from the leaf up, so the first name for an interrupt is the innermost. */
static void read_interrupt(struct text name, struct kernel_context *context)
{
	for (size_t i = 0; i < COUNT_OF(interrupt_entries); i++) {
		if (!kernel_function_is(name, interrupt_entries[i].function))
			continue;
		context->in_interrupt = true;
		if (!context->interrupt.length)
			context->interrupt = text_of(interrupt_entries[i].interrupt);
	}
}

static void read_syscall(struct text name, struct kernel_context *context)
{
	for (size_t i = 0; i < COUNT_OF(syscall_prefixes); i++)
		if (text_skip(&name, syscall_prefixes[i]))
			context->syscall = text_cut(&name, '.');
	if (text_is(name, "do_sched_yield"))
		context->syscall = TEXT("sched_yield");
}

struct kernel_context kernel_context_of(const struct sample *sample)
{
	struct kernel_context context = { .in_kernel = sample->frames[0].kind != FRAME_USER,
					  .work = mechanism_in(sample) };
	bool left_interrupt = false, has_entry = false;
	enum share_kind kind;

	for (size_t i = 0; i < sample->depth && sample->frames[i].kind != FRAME_USER; i++) {
		struct text name = sample->frames[i].name;

		if (!name.length)
			continue;
		left_interrupt |= is_leaving_interrupt(name);
		if (!left_interrupt)
			read_interrupt(name, &context);
		read_syscall(name, &context);
		context.sends_ipi |= text_starts_with(name, "smp_call_function");

		/* The innermost way into a softirq tells, since an interrupt may arrive on another.
		 */
		if (!has_entry && context.in_interrupt) {
			context.raised = text_is(name, "__local_bh_enable_ip");
			has_entry = context.raised || text_contains(name, "irq_exit") ||
				    text_contains(name, "sysvec_");
		}
	}
	if (context.in_kernel && kernel_thread_serves_interrupts(sample->comm, &kind)) {
		context.in_interrupt = true;
		context.raised = false;
		if (!context.interrupt.length)
			context.interrupt = sample->comm;
	}
	return context;
}

size_t kernel_frames_of_event(const struct sample *sample, bool in_interrupt)
{
	size_t count = 0, kernel_frames = 0;

	for (; kernel_frames < sample->depth && sample->frames[kernel_frames].kind != FRAME_USER;
	     kernel_frames++) {
		struct text name = sample->frames[kernel_frames].name;
		struct kernel_context context = { 0 };

		if (name.length && in_interrupt)
			read_interrupt(name, &context);
		if (context.in_interrupt || text_starts_with(name, "perf_trace_") ||
		    text_is(name, "__schedule"))
			count = kernel_frames + 1;
	}

	/* If no frame was recognised, all the kernel's frames count as the interrupt's. */
	return in_interrupt && !count ? kernel_frames : count;
}

bool kernel_function_enables_interrupts(struct text name)
{
	for (size_t i = 0; name.length && i < COUNT_OF(enabling_interrupts); i++)
		if (kernel_function_is(name, enabling_interrupts[i]))
			return true;
	return false;
}

bool kernel_function_may_idle(struct text name)
{
	for (size_t i = 0; i < COUNT_OF(idling); i++)
		if (text_contains(name, idling[i]))
			return true;
	return !name.length;
}

#include "words/evidence.h"

#include "trace/mechanisms.h"

void evidence_kernel_time(const struct verdict *verdict, struct buffer *out)
{
	size_t length = out->length;

	if (!verdict->syscall[0] && !verdict->work && verdict->cause != CAUSE_KERNEL)
		return;
	if (verdict->culprit_samples > 0 && verdict->kernel_samples > 0)
		buffer_printf(out, "%.0f%% of its time",
			      100 * (double)verdict->kernel_samples /
				      (double)verdict->culprit_samples);
	if (verdict->syscall[0])
		buffer_printf(out, "%sin the system call %s", out->length > length ? ", " : "",
			      verdict->syscall);
	if (verdict->cause == CAUSE_KERNEL && out->length > length)
		buffer_append(out, TEXT("; it was not preempted there"));
}

void evidence_mechanism(const struct verdict *verdict, struct buffer *out)
{
	buffer_append(out, text_of(mechanism_of(verdict->work)->words));
}

void evidence_ruled_out(const struct verdict *verdict, struct buffer *out)
{
	static const char *const words[][2] = { { NOT_IDLE_EXIT, "an idle state" },
						{ NOT_INTERRUPTS_OFF,
						  "a task with interrupts off" },
						{ NOT_NMI, "an NMI" } };
	size_t length = out->length;

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strstr(verdict->ruled_out, words[i][0]))
			buffer_printf(out, "%s%s", out->length > length ? ", " : "", words[i][1]);
}

static const char *unknown_waker(const struct incident *incident)
{
	enum wait_kind wait = incident->verdict.wait;

	if (wait == WAIT_DISK || wait == WAIT_MAJOR_FAULT)
		return "the trace shows no other task's I/O in its way";
	if (wait == WAIT_STOPPED || wait == WAIT_FROZEN)
		return "the trace does not show who did that";
	if (!incident->link_count || wait == WAIT_SLEEP)
		return NULL;
	if (incident->links[incident->link_count - 1].holder.name[0])
		return "an interrupt ended the wait, so it is a device or on another machine";
	return "no thread was seen to end the wait, so what it waited for is not known";
}

void evidence_unknown_party(const struct incident *incident, struct buffer *out)
{
	const struct verdict *verdict = &incident->verdict;

	if (verdict->act)
		return;
	if (verdict->cause == CAUSE_THROTTLED)
		buffer_append(out, TEXT("the trace does not show who spent it"));
	else if (verdict->cause == CAUSE_INTERRUPTS && strstr(verdict->name, "call_function"))
		buffer_append(out,
			      TEXT("the trace shows no one sender; that needs Linux 6.5, and the "
				   "sender's CPU traced with stacks"));
	else if (verdict->cause == CAUSE_BLOCKED && verdict->wait)
		buffer_append(out, text_of(unknown_waker(incident)));
}

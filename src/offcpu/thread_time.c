#include "offcpu/thread_time.h"

#include <stdlib.h>

#include "profile/event.h"
#include "profile/fold.h"
#include "sys/clock.h"

/* Short waits are summed up to this much for one row, so that the row stays near their time. */
#define SHORT_WAITS_ROW_NS (10 * MILLISECOND_NS)

/* Each CPU has its own timer, so samples come unevenly. A longer gap means that some were lost. */
#define LONGEST_GAP_PERIODS 16

/* /proc/PID/stack shows at most 64 frames, and we add a pseudo-frame. */
#define EXISTING_THREAD_FRAMES 65

struct short_waits {
	int64_t since_ns;
	int64_t sum_ns;
};

struct account {
	struct thread thread;
	bool open;
	int cpu;
	int newest_child;
	int64_t accounted_ns; /* all its time before this is in rows, or in the sums below */
	int64_t unsampled_ns;
	struct short_waits short_waits[SAMPLE_BLOCKED + 1];
};

static const struct frame unsampled = PSEUDO_FRAME("unsampled");
static const struct frame short_waits = PSEUDO_FRAME(SHORT_WAITS);
static const struct frame not_yet_run = PSEUDO_FRAME("not yet run");
static const struct frame waiting_at_attach = PSEUDO_FRAME("waiting at attach");

static struct account *find_account(const struct thread_time *thread_time, int tid)
{
	uint32_t id = hashmap_find(&thread_time->accounts, HASHMAP_KEY(tid));

	return id == HASHMAP_ABSENT ? NULL : hashmap_value(&thread_time->accounts, id);
}

static int64_t clamp_to_run(const struct thread_time *thread_time, int64_t time_ns)
{
	return MAX(thread_time->rules.begin_ns, MIN(time_ns, thread_time->rules.end_ns));
}

/* Opens an account if the thread has none: its fork came before the recording, or was lost. */
static struct account *account_of(struct thread_time *thread_time, int pid, int tid,
				  int64_t time_ns)
{
	struct account *account = hashmap_entry(&thread_time->accounts, HASHMAP_KEY(tid));

	if (!account->open) {
		time_ns = clamp_to_run(thread_time, time_ns);
		*account = (struct account){ .open = true, .cpu = -1, .accounted_ns = time_ns };
		account->thread = (struct thread){ .pid = pid,
						   .tid = tid,
						   .parent_pid = -1,
						   .parent_tid = -1,
						   .start_ns = time_ns };
	}
	return account;
}

static int emit_row(struct thread_time *thread_time, struct account *account, struct sample *row,
		    struct error *error)
{
	const struct account *leader = find_account(thread_time, account->thread.pid);
	int64_t *const totals[] = { [SAMPLE_RUNNING] = &account->thread.running_ns,
				    [SAMPLE_PREEMPTED] = &account->thread.preempted_ns,
				    [SAMPLE_BLOCKED] = &account->thread.blocked_ns };

	if (!row->weight)
		return 0;
	*totals[row->state] += (int64_t)row->weight;
	row->event = TEXT(WALL_CLOCK_EVENT);
	row->thread = text_of(account->thread.name);
	if (leader)
		row->comm = text_of(leader->thread.name);
	return thread_time->output.row(thread_time->output.state, row, error);
}

static struct sample pseudo_row(const struct thread_time *thread_time,
				const struct account *account, const struct frame *frame,
				int64_t time_ns)
{
	return (struct sample){ .session = thread_time->waits.session,
				.time_ns = time_ns,
				.cpu = account->cpu,
				.pid = account->thread.pid,
				.tid = account->thread.tid,
				.frames = frame,
				.depth = 1,
				.has_stack = true };
}

static void ran_until(struct account *account, int64_t time_ns)
{
	if (time_ns <= account->accounted_ns)
		return;
	account->unsampled_ns += time_ns - account->accounted_ns;
	account->accounted_ns = time_ns;
}

/* Emits the running time that no sample covers, less its last keep_ns, as "[unsampled]". */
static int flush_unsampled(struct thread_time *thread_time, struct account *account,
			   int64_t keep_ns, struct error *error)
{
	struct sample row = pseudo_row(thread_time, account, &unsampled,
				       account->accounted_ns - account->unsampled_ns);

	row.weight = (uint64_t)(account->unsampled_ns - keep_ns);
	account->unsampled_ns = keep_ns;
	return emit_row(thread_time, account, &row, error);
}

static int add_running(struct thread_time *thread_time, struct account *account, struct sample *row,
		       struct error *error)
{
	int64_t period_ns = thread_time->rules.period_ns;

	/* Without kernel samples a gap is kernel time, which the next sample must not absorb. */
	int64_t longest_ns =
		thread_time->rules.user_only ? period_ns * 3 / 2 : period_ns * LONGEST_GAP_PERIODS;

	ran_until(account, row->time_ns);
	if (account->unsampled_ns > longest_ns &&
	    flush_unsampled(thread_time, account, period_ns, error) < 0)
		return -1;
	row->time_ns = account->accounted_ns - account->unsampled_ns;
	row->weight = (uint64_t)account->unsampled_ns;
	account->unsampled_ns = 0;
	return emit_row(thread_time, account, row, error);
}

static int flush_short_waits(struct thread_time *thread_time, struct account *account,
			     enum sample_state state, struct error *error)
{
	struct short_waits *pending = &account->short_waits[state];
	struct sample row = pseudo_row(thread_time, account, &short_waits, pending->since_ns);

	row.state = state;
	row.weight = (uint64_t)pending->sum_ns;
	pending->sum_ns = 0;
	return emit_row(thread_time, account, &row, error);
}

static int add_wait(struct thread_time *thread_time, struct account *account, struct sample *row,
		    struct error *error)
{
	struct short_waits *pending = &account->short_waits[row->state];
	int64_t end_ns = row->time_ns + (int64_t)row->weight;

	/* Records of two CPUs can be slightly out of order. No moment is counted twice. */
	ran_until(account, row->time_ns);
	if (end_ns <= account->accounted_ns)
		return 0;
	row->time_ns = account->accounted_ns;
	row->weight = (uint64_t)(end_ns - row->time_ns);
	account->accounted_ns = end_ns;
	row->thread = text_of(account->thread.name);
	if (thread_time->output.wait)
		thread_time->output.wait(thread_time->output.state, row);
	if ((int64_t)row->weight >= thread_time->rules.min_wait_ns)
		return emit_row(thread_time, account, row, error);

	if (!pending->sum_ns)
		pending->since_ns = row->time_ns;
	pending->sum_ns += (int64_t)row->weight;
	return pending->sum_ns < SHORT_WAITS_ROW_NS ?
		       0 :
		       flush_short_waits(thread_time, account, row->state, error);
}

/* The tracepoint fires in the parent, just after the record of the fork. */
static void note_creator(struct thread_time *thread_time, struct account *parent,
			 const struct sample *sample)
{
	struct account *child = find_account(thread_time, parent->newest_child);
	struct buffer stack = { 0 };
	struct text names;

	parent->newest_child = 0;
	if (!child || !child->open || child->thread.created_by)
		return;
	for (size_t i = sample->depth; i--;)
		fold_frame(&stack, sample, &sample->frames[i], 0);
	names = buffer_text(&stack);
	text_skip(&names, ";");
	child->thread.created_by = text_duplicate(names);
	buffer_free(&stack);
}

static bool lies_outside_code(const struct frame *frame)
{
	return frame_is_stray(frame) || (!frame->name.length && (text_is(frame->path, "[heap]") ||
								 text_is(frame->path, "[stack]") ||
								 text_is(frame->path, "//anon")));
}

/* Without frame pointers the unwinder runs into data. One stray frame replaces all from there. */
static void cut_at_stray_frame(struct thread_time *thread_time, struct sample *row)
{
	size_t depth = 1;

	while (depth < row->depth && !lies_outside_code(&row->frames[depth]))
		depth++;
	if (depth == row->depth)
		return;
	thread_time->frames = memory_reserve(thread_time->frames, &thread_time->frame_capacity,
					     depth + 1, sizeof(*thread_time->frames));
	memcpy(thread_time->frames, row->frames, depth * sizeof(*thread_time->frames));
	thread_time->frames[depth] = (struct frame){ 0 };
	row->frames = thread_time->frames;
	row->depth = depth + 1;
}

static int on_sample(void *state, const struct sample *sample, struct error *error)
{
	struct thread_time *thread_time = state;
	struct sample row = *sample;
	struct account *account;

	if (row.tid <= 0 || clamp_to_run(thread_time, row.time_ns) != row.time_ns)
		return 0;
	account = account_of(thread_time, row.pid, row.tid, row.time_ns);
	account->cpu = row.cpu;
	cut_at_stray_frame(thread_time, &row);

	if (row.state != SAMPLE_RUNNING)
		return add_wait(thread_time, account, &row, error);
	if (text_starts_with(row.event, RUNNING_EVENT))
		return add_running(thread_time, account, &row, error);
	if (text_is(event_plain_name(row.event), FORK_EVENT)) {
		note_creator(thread_time, account, &row);
		if (!thread_time->rules.keeps_fork_rows)
			return 0;
	}
	return thread_time->output.row(thread_time->output.state, &row, error);
}

static int close_account(struct thread_time *thread_time, struct account *account, int64_t time_ns,
			 struct error *error)
{
	struct thread *thread;
	int result = 0;

	if (!account || !account->open)
		return 0;
	thread = &account->thread;
	ran_until(account, clamp_to_run(thread_time, time_ns));
	thread->end_ns = account->accounted_ns;
	thread->exited = time_ns != NEVER_NS;
	if (flush_short_waits(thread_time, account, SAMPLE_PREEMPTED, error) < 0 ||
	    flush_short_waits(thread_time, account, SAMPLE_BLOCKED, error) < 0 ||
	    flush_unsampled(thread_time, account, 0, error) < 0)
		result = -1;
	else if (thread->end_ns > thread->start_ns)
		result = thread_time->output.message(thread_time->output.state, &thread_form,
						     thread, error);
	free(thread->created_by);
	thread->created_by = NULL;
	account->open = false;
	return result;
}

static int handle_fork(struct thread_time *thread_time, const struct task_event *event,
		       struct error *error)
{
	struct account *child, *parent;
	struct sample wait;

	/* The previous thread with this id is still open if its exit record was lost. */
	if (close_account(thread_time, find_account(thread_time, event->tid), event->time_ns,
			  error) < 0)
		return -1;
	child = account_of(thread_time, event->pid, event->tid, event->time_ns);
	child->thread.parent_pid = event->parent_pid;
	child->thread.parent_tid = event->parent_tid;
	parent = find_account(thread_time, event->parent_tid);
	if (parent) {
		parent->newest_child = event->tid;
		memcpy(child->thread.name, parent->thread.name, sizeof(child->thread.name));
	}
	wait = pseudo_row(thread_time, child, &not_yet_run, event->time_ns);
	wait.state = SAMPLE_PREEMPTED;
	waits_assume(&thread_time->waits, &wait);
	return 0;
}

/* A thread that calls exec takes its leader's id, and perf records no exit for its old one. */
static int close_exec_caller(struct thread_time *thread_time, struct account *account,
			     struct error *error)
{
	for (size_t id = 0; id < thread_time->accounts.count; id++) {
		struct account *caller = hashmap_value(&thread_time->accounts, id);

		if (caller == account || !caller->open || caller->thread.pid != account->thread.pid)
			continue;
		account->thread.parent_pid = caller->thread.pid;
		account->thread.parent_tid = caller->thread.tid;
		if (close_account(thread_time, caller, account->thread.start_ns, error) < 0)
			return -1;
	}
	return 0;
}

static int handle_name(struct thread_time *thread_time, const struct task_event *event,
		       struct error *error)
{
	struct account *account = account_of(thread_time, event->pid, event->tid, event->time_ns);
	struct thread_exec exec = { event->pid, event->tid,
				    clamp_to_run(thread_time, event->time_ns), "" };

	text_copy(event->name, account->thread.name, sizeof(account->thread.name));
	if (event->kind != TASK_EXEC)
		return 0;
	if (account->thread.parent_tid < 0 && close_exec_caller(thread_time, account, error) < 0)
		return -1;
	text_copy(event->name, exec.name, sizeof(exec.name));
	return thread_time->output.message(thread_time->output.state, &thread_exec_form, &exec,
					   error);
}

static int on_task(void *state, const struct task_event *event, struct error *error)
{
	struct thread_time *thread_time = state;

	/* Before its exec, the command's process still runs our code. */
	if (thread_time->rules.begin_ns == NEVER_NS && event->kind == TASK_EXEC)
		thread_time->rules.begin_ns = thread_time->waits.begin_ns = event->time_ns;
	if (thread_time->rules.begin_ns == NEVER_NS || event->tid <= 0 || !event->time_ns ||
	    event->time_ns > thread_time->rules.end_ns)
		return 0;

	if (event->kind == TASK_FORK)
		return handle_fork(thread_time, event, error);
	if (event->kind == TASK_EXEC || event->kind == TASK_RENAME)
		return handle_name(thread_time, event, error);
	if (event->kind == TASK_EXIT)
		return close_account(thread_time, find_account(thread_time, event->tid),
				     event->time_ns, error);
	return 0;
}

void thread_time_init(struct thread_time *thread_time, const struct session *session,
		      const struct thread_time_rules *rules,
		      const struct thread_time_output *output)
{
	const struct sink after_waits = { .sample = on_sample,
					  .task = on_task,
					  .state = thread_time };

	*thread_time = (struct thread_time){ .rules = *rules,
					     .output = *output,
					     .accounts = HASHMAP_OF(struct account) };
	waits_init(&thread_time->waits, session, WALL_CLOCK_EVENT, &after_waits);
	thread_time->waits.begin_ns = rules->begin_ns;
	thread_time->waits.end_ns = rules->end_ns;
	thread_time->waits.has_wakings = rules->has_wakings;
}

void thread_time_add_existing(struct thread_time *thread_time, const struct existing_thread *thread)
{
	struct account *account = account_of(thread_time, thread->pid, thread->tid, 0);
	struct frame frames[EXISTING_THREAD_FRAMES];
	struct sample wait = pseudo_row(thread_time, account, frames, 0);
	struct text names = text_of(thread->runnable ? "" : thread->kernel_stack);

	memcpy(account->thread.name, thread->name, sizeof(account->thread.name));
	for (wait.depth = 0; names.length && wait.depth + 1 < COUNT_OF(frames); wait.depth++)
		frames[wait.depth] = (struct frame){ .path = TEXT("[kernel.kallsyms]"),
						     .name = text_cut(&names, '\n'),
						     .kind = FRAME_KERNEL };
	frames[wait.depth++] = waiting_at_attach;
	wait.state = thread->runnable ? SAMPLE_PREEMPTED : SAMPLE_BLOCKED;
	waits_assume(&thread_time->waits, &wait);
}

struct sink thread_time_sink(struct thread_time *thread_time)
{
	return waits_sink(&thread_time->waits);
}

int thread_time_finish(struct thread_time *thread_time, struct error *error)
{
	if (waits_finish(&thread_time->waits, error) < 0)
		return -1;
	for (size_t id = 0; id < thread_time->accounts.count; id++)
		if (close_account(thread_time, hashmap_value(&thread_time->accounts, id), NEVER_NS,
				  error) < 0)
			return -1;
	return 0;
}

void thread_time_free(struct thread_time *thread_time)
{
	for (size_t id = 0; id < thread_time->accounts.count; id++)
		free(((struct account *)hashmap_value(&thread_time->accounts, id))
			     ->thread.created_by);
	hashmap_free(&thread_time->accounts);
	free(thread_time->frames);
	waits_free(&thread_time->waits);
}

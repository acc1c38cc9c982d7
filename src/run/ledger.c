#include "run/ledger.h"

#include <stdlib.h>

#include "profile/event.h"
#include "profile/fold.h"
#include "run/capture.h"

/* Short waits are gathered into a row of this much, which keeps them near their time. */
#define SHORT_WAITS_ROW_NS (10 * MILLISECOND_NS)

/* Each CPU has its own timer, so samples come unevenly; but after this many, some are missing. */
#define LONGEST_GAP_PERIODS 16

/* As many as /proc shows, and our own. */
#define RESIDENT_FRAMES 65

struct short_waits {
	int64_t since_ns;
	int64_t sum_ns;
};

struct account {
	struct thread thread;
	bool open;
	int cpu;
	int newest_child;
	int64_t accounted_ns; /* its life up to here is in rows, or in the sums below */
	int64_t unsampled_ns;
	struct short_waits short_waits[SAMPLE_BLOCKED + 1];
};

static const struct frame unsampled = PSEUDO_FRAME("unsampled");
static const struct frame short_waits = PSEUDO_FRAME("short waits");
static const struct frame not_yet_run = PSEUDO_FRAME("not yet run");
static const struct frame waiting_at_attach = PSEUDO_FRAME("waiting at attach");

static struct account *find_account(const struct ledger *ledger, int tid)
{
	uint32_t id = table_find(&ledger->accounts, TABLE_KEY(tid));

	return id == TABLE_ABSENT ? NULL : table_value(&ledger->accounts, id);
}

static int64_t within_run(const struct ledger *ledger, int64_t time_ns)
{
	if (time_ns < ledger->rules.begin_ns)
		return ledger->rules.begin_ns;
	return time_ns < ledger->rules.end_ns ? time_ns : ledger->rules.end_ns;
}

/* Opens one if the thread has none: its fork came before the recording, or was lost. */
static struct account *account_of(struct ledger *ledger, int pid, int tid, int64_t time_ns)
{
	struct account *account = table_entry(&ledger->accounts, TABLE_KEY(tid));

	if (!account->open) {
		time_ns = within_run(ledger, time_ns);
		*account = (struct account){ .open = true, .cpu = -1, .accounted_ns = time_ns };
		account->thread = (struct thread){ .pid = pid,
						   .tid = tid,
						   .parent_pid = -1,
						   .parent_tid = -1,
						   .start_ns = time_ns };
	}
	return account;
}

static int add_row(struct ledger *ledger, struct account *account, struct sample *row,
		   struct error *error)
{
	const struct account *leader = find_account(ledger, account->thread.pid);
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
	return ledger->output.row(ledger->output.state, row, error);
}

static struct sample pseudo_row(const struct ledger *ledger, const struct account *account,
				const struct frame *frame, int64_t time_ns)
{
	return (struct sample){ .session = ledger->waits.session,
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

/* Gives up on finding out where all but keep_ns of the latest running time went. */
static int write_off(struct ledger *ledger, struct account *account, int64_t keep_ns,
		     struct error *error)
{
	struct sample row = pseudo_row(ledger, account, &unsampled,
				       account->accounted_ns - account->unsampled_ns);

	row.weight = (uint64_t)(account->unsampled_ns - keep_ns);
	account->unsampled_ns = keep_ns;
	return add_row(ledger, account, &row, error);
}

static int take_running(struct ledger *ledger, struct account *account, struct sample *row,
			struct error *error)
{
	int64_t period_ns = ledger->rules.period_ns;

	/* Otherwise time in the kernel would be charged to the next user function sampled. */
	int64_t longest_ns =
		ledger->rules.user_only ? period_ns * 3 / 2 : period_ns * LONGEST_GAP_PERIODS;

	ran_until(account, row->time_ns);
	if (account->unsampled_ns > longest_ns && write_off(ledger, account, period_ns, error) < 0)
		return -1;
	row->time_ns = account->accounted_ns - account->unsampled_ns;
	row->weight = (uint64_t)account->unsampled_ns;
	account->unsampled_ns = 0;
	return add_row(ledger, account, row, error);
}

static int flush_short_waits(struct ledger *ledger, struct account *account,
			     enum sample_state state, struct error *error)
{
	struct short_waits *gathered = &account->short_waits[state];
	struct sample row = pseudo_row(ledger, account, &short_waits, gathered->since_ns);

	row.state = state;
	row.weight = (uint64_t)gathered->sum_ns;
	gathered->sum_ns = 0;
	return add_row(ledger, account, &row, error);
}

static int take_wait(struct ledger *ledger, struct account *account, struct sample *row,
		     struct error *error)
{
	struct short_waits *gathered = &account->short_waits[row->state];
	int64_t end_ns = row->time_ns + (int64_t)row->weight;

	/* Records of two CPUs can be slightly out of order. No moment is counted twice. */
	ran_until(account, row->time_ns);
	if (end_ns <= account->accounted_ns)
		return 0;
	row->time_ns = account->accounted_ns;
	row->weight = (uint64_t)(end_ns - row->time_ns);
	account->accounted_ns = end_ns;
	if ((int64_t)row->weight >= ledger->rules.min_wait_ns)
		return add_row(ledger, account, row, error);

	if (!gathered->sum_ns)
		gathered->since_ns = row->time_ns;
	gathered->sum_ns += (int64_t)row->weight;
	return gathered->sum_ns < SHORT_WAITS_ROW_NS ?
		       0 :
		       flush_short_waits(ledger, account, row->state, error);
}

/* The tracepoint fires in the parent, just after the record of the fork. */
static void note_creator(struct ledger *ledger, struct account *parent, const struct sample *sample)
{
	struct account *child = find_account(ledger, parent->newest_child);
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

/* Code without frame pointers leads the kernel into data. All from there on is one stray frame. */
static void drop_garbage(struct ledger *ledger, struct sample *row)
{
	size_t depth = 1;

	while (depth < row->depth && !lies_outside_code(&row->frames[depth]))
		depth++;
	if (depth == row->depth)
		return;
	ledger->frames = memory_reserve(ledger->frames, &ledger->frame_capacity, depth + 1,
					sizeof(*ledger->frames));
	memcpy(ledger->frames, row->frames, depth * sizeof(*ledger->frames));
	ledger->frames[depth] = (struct frame){ 0 };
	row->frames = ledger->frames;
	row->depth = depth + 1;
}

static int take_sample(void *state, const struct sample *sample, struct error *error)
{
	struct ledger *ledger = state;
	struct sample row = *sample;
	struct account *account;

	if (row.tid <= 0 || within_run(ledger, row.time_ns) != row.time_ns)
		return 0;
	account = account_of(ledger, row.pid, row.tid, row.time_ns);
	account->cpu = row.cpu;
	drop_garbage(ledger, &row);

	if (row.state != SAMPLE_RUNNING)
		return take_wait(ledger, account, &row, error);
	if (text_starts_with(row.event, RUNNING_EVENT))
		return take_running(ledger, account, &row, error);
	if (text_is(event_plain_name(row.event), FORK_EVENT)) {
		note_creator(ledger, account, &row);
		if (!ledger->rules.keeps_fork_rows)
			return 0;
	}
	return ledger->output.row(ledger->output.state, &row, error);
}

static int close_account(struct ledger *ledger, struct account *account, int64_t time_ns,
			 struct error *error)
{
	struct thread *thread;
	int result = 0;

	if (!account || !account->open)
		return 0;
	thread = &account->thread;
	ran_until(account, within_run(ledger, time_ns));
	thread->end_ns = account->accounted_ns;
	thread->exited = time_ns != NEVER_NS;
	if (flush_short_waits(ledger, account, SAMPLE_PREEMPTED, error) < 0 ||
	    flush_short_waits(ledger, account, SAMPLE_BLOCKED, error) < 0 ||
	    write_off(ledger, account, 0, error) < 0)
		result = -1;
	else if (thread->end_ns > thread->start_ns)
		result = ledger->output.message(ledger->output.state, &thread_form, thread, error);
	free(thread->created_by);
	thread->created_by = NULL;
	account->open = false;
	return result;
}

static int take_fork(struct ledger *ledger, const struct task_event *event, struct error *error)
{
	struct account *child, *parent;
	struct sample wait;

	/* The id's last owner, if the record of its exit was lost. */
	if (close_account(ledger, find_account(ledger, event->tid), event->time_ns, error) < 0)
		return -1;
	child = account_of(ledger, event->pid, event->tid, event->time_ns);
	child->thread.parent_pid = event->parent_pid;
	child->thread.parent_tid = event->parent_tid;
	parent = find_account(ledger, event->parent_tid);
	if (parent) {
		parent->newest_child = event->tid;
		memcpy(child->thread.name, parent->thread.name, sizeof(child->thread.name));
	}
	wait = pseudo_row(ledger, child, &not_yet_run, event->time_ns);
	wait.state = SAMPLE_PREEMPTED;
	waits_assume(&ledger->waits, &wait);
	return 0;
}

/* A thread that makes an exec takes over its leader's id, and its own ends without a record. */
static int close_former_self(struct ledger *ledger, struct account *account, struct error *error)
{
	for (size_t id = 0; id < ledger->accounts.count; id++) {
		struct account *former = table_value(&ledger->accounts, id);

		if (former == account || !former->open || former->thread.pid != account->thread.pid)
			continue;
		account->thread.parent_pid = former->thread.pid;
		account->thread.parent_tid = former->thread.tid;
		if (close_account(ledger, former, account->thread.start_ns, error) < 0)
			return -1;
	}
	return 0;
}

static int take_name(struct ledger *ledger, const struct task_event *event, struct error *error)
{
	struct account *account = account_of(ledger, event->pid, event->tid, event->time_ns);
	struct thread_exec exec = { event->pid, event->tid, within_run(ledger, event->time_ns),
				    "" };

	text_copy(event->name, account->thread.name, sizeof(account->thread.name));
	if (event->kind != TASK_EXEC)
		return 0;
	if (account->thread.parent_tid < 0 && close_former_self(ledger, account, error) < 0)
		return -1;
	text_copy(event->name, exec.name, sizeof(exec.name));
	return ledger->output.message(ledger->output.state, &thread_exec_form, &exec, error);
}

static int take_task(void *state, const struct task_event *event, struct error *error)
{
	struct ledger *ledger = state;

	/* Until its exec, the command is a copy of us. */
	if (ledger->rules.begin_ns == NEVER_NS && event->kind == TASK_EXEC)
		ledger->rules.begin_ns = ledger->waits.begin_ns = event->time_ns;
	if (ledger->rules.begin_ns == NEVER_NS || event->tid <= 0 || !event->time_ns ||
	    event->time_ns > ledger->rules.end_ns)
		return 0;

	if (event->kind == TASK_FORK)
		return take_fork(ledger, event, error);
	if (event->kind == TASK_EXEC || event->kind == TASK_RENAME)
		return take_name(ledger, event, error);
	if (event->kind == TASK_EXIT)
		return close_account(ledger, find_account(ledger, event->tid), event->time_ns,
				     error);
	return 0;
}

void ledger_init(struct ledger *ledger, const struct session *session,
		 const struct ledger_rules *rules, const struct ledger_output *output)
{
	const struct sink after_waits = { .sample = take_sample,
					  .task = take_task,
					  .state = ledger };

	*ledger = (struct ledger){ .rules = *rules,
				   .output = *output,
				   .accounts = TABLE_OF(struct account) };
	waits_init(&ledger->waits, session, WALL_CLOCK_EVENT, &after_waits);
	ledger->waits.begin_ns = rules->begin_ns;
	ledger->waits.end_ns = rules->end_ns;
}

void ledger_adopt(struct ledger *ledger, const struct resident *resident)
{
	struct account *account = account_of(ledger, resident->pid, resident->tid, 0);
	struct frame frames[RESIDENT_FRAMES];
	struct sample wait = pseudo_row(ledger, account, frames, 0);
	struct text names = text_of(resident->runnable ? "" : resident->kernel_stack);

	memcpy(account->thread.name, resident->name, sizeof(account->thread.name));
	for (wait.depth = 0; names.length && wait.depth + 1 < COUNT_OF(frames); wait.depth++)
		frames[wait.depth] = (struct frame){ .path = TEXT("[kernel.kallsyms]"),
						     .name = text_cut(&names, '\n'),
						     .kind = FRAME_KERNEL };
	frames[wait.depth++] = waiting_at_attach;
	wait.state = resident->runnable ? SAMPLE_PREEMPTED : SAMPLE_BLOCKED;
	waits_assume(&ledger->waits, &wait);
}

struct sink ledger_sink(struct ledger *ledger)
{
	return waits_sink(&ledger->waits);
}

int ledger_finish(struct ledger *ledger, struct error *error)
{
	if (waits_finish(&ledger->waits, ledger->rules.end_ns, error) < 0)
		return -1;
	for (size_t id = 0; id < ledger->accounts.count; id++)
		if (close_account(ledger, table_value(&ledger->accounts, id), NEVER_NS, error) < 0)
			return -1;
	return 0;
}

void ledger_free(struct ledger *ledger)
{
	for (size_t id = 0; id < ledger->accounts.count; id++)
		free(((struct account *)table_value(&ledger->accounts, id))->thread.created_by);
	table_free(&ledger->accounts);
	free(ledger->frames);
	waits_free(&ledger->waits);
}

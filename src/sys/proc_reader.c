#include "sys/proc_reader.h"

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/priority.h"
#include "sys/thread.h"

/* With so many threads left behind, nothing more is read until one of them returns. */
#define MOST_READERS 16

#define CHECK_INTERVAL_NS (5 * MILLISECOND_NS)
#define LARGEST_FILE_BYTES ((size_t)16 << 20)

struct reader {
	const struct proc_visitor *visitor; /* NULL once it has been left behind */
	bool busy;
};

static struct reader readers[MOST_READERS];

/* Guards the readers and the visitor. Never held while a file is read. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *read_files(void *context)
{
	struct reader *reader = context;
	struct buffer contents = { 0 };
	char path[PROC_PATH_BYTES];
	struct error error;

	pthread_mutex_lock(&lock);
	while (reader->visitor && reader->visitor->next(reader->visitor->state, path)) {
		int result;

		pthread_mutex_unlock(&lock);
		contents.length = 0;
		result = file_load(path, LARGEST_FILE_BYTES, &contents, &error);
		pthread_mutex_lock(&lock);
		if (result == 0 && reader->visitor)
			reader->visitor->visit(reader->visitor->state, buffer_text(&contents));
	}
	buffer_free(&contents);
	reader->busy = false;
	pthread_mutex_unlock(&lock);
	return NULL;
}

static struct reader *claim_reader(const struct proc_visitor *visitor)
{
	struct reader *reader = NULL;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; !reader && i < MOST_READERS; i++)
		reader = readers[i].busy ? NULL : &readers[i];
	if (reader)
		*reader = (struct reader){ visitor, true };
	pthread_mutex_unlock(&lock);
	return reader;
}

/* A reader that makes no progress may only be outranked, so it first gets our priority. */
static bool join_unless_blocked(pthread_t thread, int our_priority)
{
	int64_t ran_ns = 0;

	for (int idle_checks = 0; !thread_join(thread, CHECK_INTERVAL_NS);) {
		int64_t before_ns = ran_ns;

		ran_ns = thread_cpu_ns(thread);
		idle_checks = ran_ns == before_ns ? idle_checks + 1 : 0;
		if (idle_checks == 1)
			thread_set_priority(thread, our_priority);
		if (idle_checks == 2)
			return false;
	}
	return true;
}

/* False if the reader turns out to have finished after all. */
static bool leave_behind(struct reader *reader, pthread_t thread)
{
	bool busy;

	pthread_mutex_lock(&lock);
	reader->visitor = NULL;
	busy = reader->busy;
	pthread_mutex_unlock(&lock);
	pthread_detach(thread);
	return busy;
}

bool proc_read(const struct proc_visitor *visitor)
{
	int priority = priority_own();
	struct reader *reader;

	for (bool whole = true; (reader = claim_reader(visitor)); whole = false) {
		/* Just below us, so that we can check on it from the same CPU. */
		const struct thread_plan plan = { .priority = MAX(priority - 1, 0),
						  .run = read_files,
						  .context = reader };
		pthread_t thread;

		/* Out of threads or memory, a late answer is better than none. */
		if (thread_start(&thread, &plan))
			read_files(reader);
		else if (!join_unless_blocked(thread, priority) && leave_behind(reader, thread))
			continue;
		return whole;
	}
	return false;
}

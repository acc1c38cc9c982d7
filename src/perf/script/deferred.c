#include "perf/script/deferred.h"

#include <stdlib.h>

#include "sys/memory.h"

#define LIMIT_BYTES ((size_t)2 << 20)

/* The sample's frames follow it, and their texts follow them. */
struct waiting {
	uint64_t cookie;
	size_t bytes;
	struct sample sample;
	struct frame frames[];
};

static void keep(struct text *text, char **room)
{
	if (text->length)
		text->bytes = memcpy(*room, text->bytes, text->length);
	*room += text->length;
}

static struct waiting *copy(const struct sample *sample)
{
	size_t bytes = sizeof(struct waiting) + sample->comm.length + sample->thread.length +
		       sample->event.length + sample->detail.length;
	struct waiting *waiting;
	char *room;

	for (size_t i = 0; i < sample->depth; i++)
		bytes += sizeof(struct frame) + sample->frames[i].path.length +
			 sample->frames[i].name.length;
	waiting = memory_alloc(1, bytes);
	waiting->bytes = bytes;
	waiting->sample = *sample;
	waiting->sample.frames = waiting->frames;
	room = (char *)(waiting->frames + sample->depth);
	keep(&waiting->sample.comm, &room);
	keep(&waiting->sample.thread, &room);
	keep(&waiting->sample.event, &room);
	keep(&waiting->sample.detail, &room);
	for (size_t i = 0; i < sample->depth; i++) {
		waiting->frames[i] = sample->frames[i];
		keep(&waiting->frames[i].path, &room);
		keep(&waiting->frames[i].name, &room);
	}
	return waiting;
}

int deferred_hold(struct deferred *deferred, const struct sample *sample, uint64_t cookie,
		  const struct sink *sink, struct error *error)
{
	struct waiting *waiting;

	if ((deferred->count == DEFERRED_LIMIT || deferred->bytes > LIMIT_BYTES) &&
	    deferred_finish(deferred, sink, error) < 0)
		return -1;
	deferred->waiting[deferred->count++] = waiting = copy(sample);
	waiting->cookie = cookie;
	deferred->bytes += waiting->bytes;
	return 0;
}

static int deliver(const struct sample *kernel, const struct sample *user, const struct sink *sink,
		   struct error *error)
{
	struct sample whole = *kernel;
	struct frame *frames;
	size_t own;
	int result;

	if (!sink || !sink->sample)
		return 0;
	if (!user || !user->has_stack)
		return sink->sample(sink->state, kernel, error);

	/* A sample taken in user space has nothing but the cookie. */
	own = kernel->has_stack ? kernel->depth : 0;
	frames = memory_alloc(own + user->depth, sizeof(*frames));
	memcpy(frames, kernel->frames, own * sizeof(*frames));
	memcpy(frames + own, user->frames, user->depth * sizeof(*frames));
	whole.frames = frames;
	whole.depth =
		own + user->depth < SAMPLE_DEPTH_LIMIT ? own + user->depth : SAMPLE_DEPTH_LIMIT;
	whole.has_stack = true;
	result = sink->sample(sink->state, &whole, error);
	free(frames);
	return result;
}

int deferred_join(struct deferred *deferred, const struct sample *user, uint64_t cookie,
		  const struct sink *sink, struct error *error)
{
	size_t kept = 0;
	int result = 0;

	for (size_t i = 0; i < deferred->count; i++) {
		struct waiting *waiting = deferred->waiting[i];

		if (user && waiting->sample.tid != user->tid) {
			deferred->waiting[kept++] = waiting;
			continue;
		}
		if (!result)
			result = deliver(&waiting->sample, waiting->cookie == cookie ? user : NULL,
					 sink, error);
		deferred->bytes -= waiting->bytes;
		free(waiting);
	}
	deferred->count = kept;
	return result;
}

int deferred_finish(struct deferred *deferred, const struct sink *sink, struct error *error)
{
	return deferred_join(deferred, NULL, 0, sink, error);
}

#include "perf/script/deferred.h"

#include <stdlib.h>

#include "sys/memory.h"

#define LIMIT_BYTES ((size_t)2 << 20)

/* The sample's frames follow it, and their texts follow them. */
struct pending_sample {
	uint64_t cookie;
	size_t bytes;
	struct sample sample;
	struct frame frames[];
};

static void move_text(struct text *text, char **storage)
{
	if (text->length)
		text->bytes = memcpy(*storage, text->bytes, text->length);
	*storage += text->length;
}

static struct pending_sample *copy_sample(const struct sample *sample)
{
	size_t bytes = sizeof(struct pending_sample) + sample->comm.length + sample->thread.length +
		       sample->event.length + sample->detail.length;
	struct pending_sample *pending;
	char *storage;

	for (size_t i = 0; i < sample->depth; i++)
		bytes += sizeof(struct frame) + sample->frames[i].path.length +
			 sample->frames[i].name.length;
	pending = memory_alloc(1, bytes);
	pending->bytes = bytes;
	pending->sample = *sample;
	pending->sample.frames = pending->frames;
	storage = (char *)(pending->frames + sample->depth);
	move_text(&pending->sample.comm, &storage);
	move_text(&pending->sample.thread, &storage);
	move_text(&pending->sample.event, &storage);
	move_text(&pending->sample.detail, &storage);
	for (size_t i = 0; i < sample->depth; i++) {
		pending->frames[i] = sample->frames[i];
		move_text(&pending->frames[i].path, &storage);
		move_text(&pending->frames[i].name, &storage);
	}
	return pending;
}

int deferred_hold(struct deferred *deferred, const struct sample *sample, uint64_t cookie,
		  const struct sink *sink, struct error *error)
{
	struct pending_sample *pending;

	if ((deferred->count == DEFERRED_LIMIT || deferred->bytes > LIMIT_BYTES) &&
	    deferred_finish(deferred, sink, error) < 0)
		return -1;
	deferred->pending[deferred->count++] = pending = copy_sample(sample);
	pending->cookie = cookie;
	deferred->bytes += pending->bytes;
	return 0;
}

static int deliver(const struct sample *kernel, const struct sample *user, const struct sink *sink,
		   struct error *error)
{
	struct sample whole = *kernel;
	struct frame *frames;
	size_t kernel_depth;
	int result;

	if (!sink || !sink->sample)
		return 0;
	if (!user || !user->has_stack)
		return sink->sample(sink->state, kernel, error);

	/* A sample taken in user space has nothing but the cookie. */
	kernel_depth = kernel->has_stack ? kernel->depth : 0;
	frames = memory_alloc(kernel_depth + user->depth, sizeof(*frames));
	memcpy(frames, kernel->frames, kernel_depth * sizeof(*frames));
	memcpy(frames + kernel_depth, user->frames, user->depth * sizeof(*frames));
	whole.frames = frames;
	whole.depth = kernel_depth + user->depth < SAMPLE_DEPTH_LIMIT ? kernel_depth + user->depth :
									SAMPLE_DEPTH_LIMIT;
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
		struct pending_sample *pending = deferred->pending[i];

		if (user && pending->sample.tid != user->tid) {
			deferred->pending[kept++] = pending;
			continue;
		}
		if (!result)
			result = deliver(&pending->sample, pending->cookie == cookie ? user : NULL,
					 sink, error);
		deferred->bytes -= pending->bytes;
		free(pending);
	}
	deferred->count = kept;
	return result;
}

int deferred_finish(struct deferred *deferred, const struct sink *sink, struct error *error)
{
	return deferred_join(deferred, NULL, 0, sink, error);
}

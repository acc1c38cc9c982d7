#include "explain/stack_store.h"

#include <stdlib.h>

#define MOST_BYTES ((size_t)512 << 20)

/* A frame is its kind as a digit, its name and its path, and each of the two ends with a NUL. */
static void pack(struct buffer *out, const struct frame *frame)
{
	struct text name = frame->name, path = frame->path;

	buffer_append_byte(out, (char)('0' + frame->kind));
	buffer_append(out, text_cut(&name, '\0'));
	buffer_append_byte(out, '\0');
	buffer_append(out, text_cut(&path, '\0'));
	buffer_append_byte(out, '\0');
}

void stack_store_add(struct stack_store *store, const struct sample *sample)
{
	const int64_t event[] = { sample->time_ns, sample->tid };
	uint32_t id;

	store->packed.length = 0;
	for (size_t i = 0; i < sample->depth && sample->frames[i].address != UINT64_MAX; i++)
		pack(&store->packed, &sample->frames[i]);
	if (!store->packed.length)
		return;
	id = hashmap_bytes(&store->stacks) < MOST_BYTES ?
		     hashmap_add(&store->stacks, buffer_text(&store->packed)) :
		     hashmap_find(&store->stacks, buffer_text(&store->packed));
	store->by_event.value_size = sizeof(id);
	if (id != HASHMAP_ABSENT)
		*(uint32_t *)hashmap_entry(&store->by_event, HASHMAP_KEY(event)) = id;
}

bool stack_store_find(struct stack_store *store, struct sample *sample)
{
	const int64_t event[] = { sample->time_ns, sample->tid };
	const uint32_t at = hashmap_find(&store->by_event, HASHMAP_KEY(event));
	struct text rest;

	if (at == HASHMAP_ABSENT)
		return false;
	rest = hashmap_key(&store->stacks, *(const uint32_t *)hashmap_value(&store->by_event, at));
	frame_array_reserve(&store->frames, rest.length / 3);
	for (sample->depth = 0; rest.length && sample->depth < SAMPLE_DEPTH_LIMIT;
	     sample->depth++) {
		struct frame *frame = &store->frames.frames[sample->depth];

		*frame = (struct frame){ .kind = (enum frame_kind)(rest.bytes[0] - '0') };
		rest = text_from(rest, 1);
		frame->name = text_cut(&rest, '\0');
		frame->path = text_cut(&rest, '\0');
	}
	sample->frames = store->frames.frames;
	sample->has_stack = true;
	return true;
}

void stack_store_free(struct stack_store *store)
{
	hashmap_free(&store->stacks);
	hashmap_free(&store->by_event);
	buffer_free(&store->packed);
	free(store->frames.frames);
}

#include "top/snapshot.h"

#include <stdlib.h>

#include "profile/fold.h"
#include "profile/frame.h"

struct top_snapshot *top_snapshot_new(void)
{
	struct top_snapshot *snapshot = memory_alloc(1, sizeof(*snapshot));

	snapshot->functions = HASHMAP_OF(struct function_amounts);
	snapshot->meter.by_time = true;
	return snapshot;
}

/* The function has the name that it has in the folded stack. */
static struct function_amounts *amounts_of(struct top_snapshot *snapshot,
					   const struct sample *sample, const struct frame *frame)
{
	struct buffer *key = &snapshot->key;
	struct pathname_room room;
	struct text names;

	key->length = 0;
	buffer_append(key, sample->comm);
	fold_frame(key, sample, frame, FOLD_LABELS);
	if (key->length == sample->comm.length)
		buffer_append_byte(key, ';');
	names = text_from(buffer_text(key), sample->comm.length + 1);
	key->length = sample->comm.length + 1 + text_cut(&names, ';').length;
	key->bytes[sample->comm.length] = '\0';
	buffer_append_byte(key, '\0');
	buffer_append(key, frame->kind == FRAME_KERNEL ?
				   TEXT("kernel") :
				   text_basename(frame_pathname(frame, &room)));
	return hashmap_entry(&snapshot->functions, buffer_text(key));
}

int top_snapshot_add(void *state, const struct sample *sample, struct error *error)
{
	struct top_snapshot *snapshot = state;
	uint64_t amount;

	/* The idle task. */
	if (sample->pid == 0)
		return 0;
	if (meter_add(&snapshot->meter, sample, &amount, error) < 0)
		return -1;
	snapshot->samples++;
	for (size_t i = 0; i < sample->depth; i++) {
		struct function_amounts *amounts = amounts_of(snapshot, sample, &sample->frames[i]);

		amounts->self += i ? 0 : amount;
		amounts->total += amounts->counted_in == snapshot->samples ? 0 : amount;
		amounts->counted_in = snapshot->samples;
	}
	snapshot->key.length = 0;
	fold_sample(&snapshot->key, sample, FOLD_LABELS);
	ranking_add(&snapshot->stacks, buffer_text(&snapshot->key), (struct totals){ 1, amount });
	return 0;
}

void top_snapshot_free(struct top_snapshot *snapshot)
{
	if (!snapshot)
		return;
	hashmap_free(&snapshot->functions);
	hashmap_free(&snapshot->stacks);
	buffer_free(&snapshot->warnings);
	buffer_free(&snapshot->key);
	free(snapshot);
}

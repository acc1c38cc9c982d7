#include "view/spill.h"

#include <errno.h>
#include <stdlib.h>

#include "sys/buffer.h"
#include "sys/workspace.h"

#define MOST_FILES 256
#define PREFETCH_AHEAD 4

/* In a file, the key follows it. */
struct entry {
	struct totals totals;
	uint64_t key_length;
};

/* A file, or the map, as it is read. */
struct source {
	FILE *file;
	struct buffer room;
	struct text key;
	struct totals totals;
};

struct merge {
	int (*order)(struct text a, struct text b);
	const struct hashmap *groups;
	uint32_t *ids; /* in order */
	size_t next_id;
	struct source *heap; /* the one with the first key is at the top */
	size_t count;
};

static int failure(struct error *error)
{
	error_errno(error, "cannot sort in a temporary file in %s", workspace_parent());
	return error_advise(error, "set TMPDIR to a directory with room for twice the input");
}

static int compare_ids(const void *left, const void *right, void *context)
{
	const struct merge *merge = context;

	return merge->order(hashmap_key(merge->groups, *(const uint32_t *)left),
			    hashmap_key(merge->groups, *(const uint32_t *)right));
}

/* Returns 1, 0 at its end, or -1. */
static int advance(struct merge *merge, struct source *source)
{
	struct entry entry;

	if (!source->file) {
		if (merge->next_id == merge->groups->count)
			return 0;
		source->key = hashmap_key(merge->groups, merge->ids[merge->next_id]);
		source->totals = *ranking_totals(merge->groups, merge->ids[merge->next_id++]);
		return 1;
	}
	if (fread(&entry, sizeof(entry), 1, source->file) != 1)
		return ferror(source->file) ? -1 : 0;
	source->totals = entry.totals;
	source->key.length = (size_t)entry.key_length;
	source->key.bytes = buffer_reserve(&source->room, source->key.length);
	return fread(source->room.bytes, 1, source->key.length, source->file) ==
			       source->key.length ?
		       1 :
		       -1;
}

static void sift_down(struct merge *merge, size_t at)
{
	struct source *heap = merge->heap;

	for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
		const struct source parent = heap[at];

		if (child + 1 < merge->count &&
		    merge->order(heap[child + 1].key, heap[child].key) < 0)
			child++;
		if (merge->order(parent.key, heap[child].key) <= 0)
			return;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

/* Moves one source on to its next key. Those below it must be in order. */
static int step(struct merge *merge, size_t at, struct error *error)
{
	int result = advance(merge, &merge->heap[at]);

	if (result < 0)
		return failure(error);
	if (!result) {
		buffer_free(&merge->heap[at].room);
		merge->heap[at] = merge->heap[--merge->count];
	}
	sift_down(merge, at);
	return 0;
}

static int visit_merged(struct merge *merge, spill_visitor *visit, void *context,
			struct error *error)
{
	struct buffer key = { 0 };
	int result = 0;

	for (size_t at = merge->count; !result && at--;)
		result = step(merge, at, error);
	while (!result && merge->count) {
		struct totals sum = { 0 };

		key.length = 0;
		buffer_append(&key, merge->heap->key);
		do {
			totals_add(&sum, merge->heap->totals);
			result = step(merge, 0, error);
		} while (!result && merge->count &&
			 text_equal(merge->heap->key, buffer_text(&key)));
		if (!result)
			result = visit(context, buffer_text(&key), sum, error);
	}
	buffer_free(&key);
	return result;
}

/* Without files no key comes twice, and none need be copied. */
static int visit_map(struct merge *merge, spill_visitor *visit, void *context, struct error *error)
{
	const struct hashmap *groups = merge->groups;
	int result = 0;

	for (size_t i = 0; !result && i < groups->count; i++) {
		if (i + PREFETCH_AHEAD < groups->count)
			__builtin_prefetch(
				hashmap_key(groups, merge->ids[i + PREFETCH_AHEAD]).bytes);
		result = visit(context, hashmap_key(groups, merge->ids[i]),
			       *ranking_totals(groups, merge->ids[i]), error);
	}
	return result;
}

int spill_visit(const struct spill *spill, const struct hashmap *groups, spill_visitor *visit,
		void *context, struct error *error)
{
	struct merge merge = { spill->order ?: text_compare, groups,
			       memory_alloc(groups->count, sizeof(*merge.ids)),
			       .heap = memory_alloc(spill->count + 1, sizeof(*merge.heap)),
			       .count = spill->count + 1 };
	int result = 0;

	for (uint32_t id = 0; id < groups->count; id++)
		merge.ids[id] = id;
	qsort_r(merge.ids, groups->count, sizeof(*merge.ids), compare_ids, &merge);
	for (size_t i = 0; i < spill->count; i++) {
		merge.heap[i].file = spill->files[i];
		if (fseek(spill->files[i], 0, SEEK_SET) < 0)
			result = failure(error);
	}
	if (!result)
		result = (spill->count ? visit_merged : visit_map)(&merge, visit, context, error);
	for (size_t i = 0; i < merge.count; i++)
		buffer_free(&merge.heap[i].room);
	free(merge.heap);
	free(merge.ids);
	return result < 0 ? -1 : 0;
}

static int write_entry(void *file, struct text key, struct totals totals, struct error *error)
{
	const struct entry entry = { totals, key.length };

	if (fwrite(&entry, sizeof(entry), 1, file) != 1 ||
	    (key.length && fwrite(key.bytes, key.length, 1, file) != 1))
		return failure(error);
	return 0;
}

int spill_if_due(struct spill *spill, struct hashmap *groups, struct error *error)
{
	struct unnamed_file unnamed;
	FILE *file;

	if (!spill_is_due(spill, groups))
		return 0;
	if (spill->count == MOST_FILES)
		return error_set(error, "there is more than %zu GiB to sort; %s",
				 MOST_FILES * ((spill->most_bytes ?: SPILL_BYTES) >> 20) >> 10,
				 "give less input, or choose with --since, --until or --session");
	if (unnamed_file_create(&unnamed, NULL, error) < 0) {
		errno = error->number;
		return failure(error);
	}
	file = fdopen(unnamed.fd, "w+");
	if (!file)
		memory_exhausted();
	spill->files =
		memory_reserve(spill->files, &spill->capacity, spill->count + 1, sizeof(FILE *));
	spill->files[spill->count++] = file;
	if (spill_visit(&(struct spill){ .order = spill->order }, groups, write_entry, file,
			error) < 0)
		return -1;
	hashmap_free(groups);
	return fflush(file) ? failure(error) : 0;
}

int spill_add(struct spill *spill, struct hashmap *groups, struct text key, struct totals more,
	      struct error *error)
{
	ranking_add(groups, key, more);
	return spill_if_due(spill, groups, error);
}

void spill_free(struct spill *spill)
{
	for (size_t i = 0; i < spill->count; i++)
		fclose(spill->files[i]);
	free(spill->files);
	*spill = (struct spill){ .order = spill->order, .most_bytes = spill->most_bytes };
}

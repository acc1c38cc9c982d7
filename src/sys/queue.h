/*
 * The one bounded queue: a ring of equal items, for one thread that pushes and one that pops. It
 * takes no lock and makes no system call. When full it refuses the newest item, and keeps the rest.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct queue {
	char *items;
	size_t item_bytes;
	size_t capacity;

	/* How many items have ever been popped, and pushed. */
	_Atomic uint64_t popped;
	_Atomic uint64_t pushed;
};

/* Touches all of its memory, so that no push takes a page fault. */
void queue_init(struct queue *queue, size_t capacity, size_t item_bytes);
void queue_free(struct queue *queue);

/* For a queue in memory_share(), between two processes. It is never freed. */
void queue_init_shared(struct queue *queue, size_t capacity, size_t item_bytes);

/* Each copies one item, and is false if there is no room, or no item. */
bool queue_push(struct queue *queue, const void *item);
bool queue_pop(struct queue *queue, void *item);

size_t queue_length(const struct queue *queue);
size_t queue_room(const struct queue *queue);

/* For the thread that pops: the item that had so many pushed before it. NULL if it is not there. */
void *queue_at(const struct queue *queue, uint64_t serial);

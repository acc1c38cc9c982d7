#include "sys/queue.h"

#include <stdlib.h>
#include <string.h>

#include "sys/memory.h"

void queue_init(struct queue *queue, size_t capacity, size_t item_bytes)
{
	*queue = (struct queue){ memory_alloc(capacity, item_bytes), item_bytes, capacity, 0, 0 };
	explicit_bzero(queue->items, capacity * item_bytes);
}

void queue_init_shared(struct queue *queue, size_t capacity, size_t item_bytes)
{
	*queue = (struct queue){ memory_share(capacity, item_bytes), item_bytes, capacity, 0, 0 };
}

void queue_free(struct queue *queue)
{
	free(queue->items);
	queue->items = NULL;
}

static char *slot(const struct queue *queue, uint64_t serial)
{
	return queue->items + (size_t)(serial % queue->capacity) * queue->item_bytes;
}

bool queue_push(struct queue *queue, const void *item)
{
	if (!queue_room(queue))
		return false;
	memcpy(slot(queue, queue->pushed), item, queue->item_bytes);
	queue->pushed++;
	return true;
}

bool queue_pop(struct queue *queue, void *item)
{
	if (!queue_length(queue))
		return false;
	memcpy(item, slot(queue, queue->popped), queue->item_bytes);
	queue->popped++;
	return true;
}

size_t queue_length(const struct queue *queue)
{
	return (size_t)(queue->pushed - queue->popped);
}

size_t queue_room(const struct queue *queue)
{
	return queue->capacity - queue_length(queue);
}

void *queue_at(const struct queue *queue, uint64_t serial)
{
	return serial >= queue->popped && serial < queue->pushed ? slot(queue, serial) : NULL;
}

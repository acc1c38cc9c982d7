/*
 * The stacks of an imported trace's events, until it is known which of them are needed. Zeroed, it
 * is empty.
 */
#pragma once

#include "profile/frame.h"
#include "sys/hashmap.h"

struct stack_store {
	struct hashmap stacks;
	struct hashmap by_event; /* an id in stacks, by time and thread */
	struct buffer packed;
	struct frame_array frames;
};

/* Keeps the sample's frames. Once the store has 512 MiB, it takes only stacks that it knows. */
void stack_store_add(struct stack_store *store, const struct sample *sample);

/* Gives the sample the frames of its time and thread, until the next call. False if there are none.
 */
bool stack_store_find(struct stack_store *store, struct sample *sample);

void stack_store_free(struct stack_store *store);

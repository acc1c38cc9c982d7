/*
 * perf script prints names as they are, so one with a line end or a blank could pass for more than
 * a name. It is given stand-ins for those of threads, and for the strings in tracepoints' payloads.
 */
#pragma once

#include "sys/buffer.h"
#include "sys/hashmap.h"

/* Zeroed, it is empty. */
struct masks {
	struct hashmap threads;	    /* "%N" stands for the Nth */
	struct hashmap tracepoints; /* by id, where their strings are */
};

/* Whether it is one word that cannot be taken for a field of perf's. */
bool masks_is_plain(struct text name);

/* Whether perf can print each name in an ELF string table, without changing what a line means. */
bool masks_symbols_are_plain(struct text names);

/* Appends the name, or its stand-in. */
void masks_hide_thread(struct masks *masks, struct text name, struct buffer *out);
struct text masks_show_thread(const struct masks *masks, struct text printed);

/* Learns each format that lies anywhere in the bytes. */
void masks_learn_formats(struct masks *masks, struct text bytes);

/* In place. True if that changed anything. */
bool masks_hide_payload(const struct masks *masks, char *payload, size_t length);

/* The result may lie in room. */
struct text masks_show_payload(struct text printed, struct buffer *room);

void masks_free(struct masks *masks);

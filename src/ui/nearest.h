/*
 * Finds, among the words that would have been right, the one nearest to a mistyped word.
 */
#pragma once

#include "sys/error.h"
#include "sys/text.h"

/* The caller sets the first. */
struct nearest {
	struct text typed;
	char best[128]; /* empty while none is near enough */
	size_t distance;
};

/* prefix goes before the word in the advice, and is not compared. */
void nearest_consider(struct nearest *nearest, const char *prefix, struct text word);

/* Adds "did you mean ...?" to the error, if a word was near enough. Returns -1. */
int nearest_advise(const struct nearest *nearest, struct error *error);

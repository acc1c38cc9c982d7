#include "ui/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#define LONGEST_WORD 100
#define SHORTEST_ABBREVIATION 3

/* The edits that turn one into the other. Swapping two neighbours is one edit, and case is none. */
static size_t edit_distance(struct text a, struct text b)
{
	size_t rows[3][LONGEST_WORD + 1] = { 0 };

	for (size_t i = 0; i <= a.length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3],
		       *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b.length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = above[j - 1] + (tolower((unsigned char)a.bytes[i - 1]) !=
						 tolower((unsigned char)b.bytes[j - 1]));
			row[j] = MIN(row[j], MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && a.bytes[i - 1] == b.bytes[j - 2] &&
			    a.bytes[i - 2] == b.bytes[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a.length % 3][b.length];
}

void nearest_consider(struct nearest *nearest, const char *prefix, struct text word)
{
	const struct text typed = nearest->typed;
	size_t distance;

	if (MAX(typed.length, word.length) > LONGEST_WORD)
		return;
	distance = edit_distance(typed, word);
	if (distance > (typed.length + 1) / 3 &&
	    !(typed.length >= SHORTEST_ABBREVIATION && word.length &&
	      memmem(word.bytes, word.length, typed.bytes, typed.length)))
		return;
	if (nearest->best[0] && distance >= nearest->distance)
		return;
	nearest->distance = distance;
	snprintf(nearest->best, sizeof(nearest->best), "%s%.*s", prefix, TEXT_ARGS(word));
}

int nearest_advise(const struct nearest *nearest, struct error *error)
{
	return nearest->best[0] ? error_advise(error, "did you mean '%s'?", nearest->best) : -1;
}

/*
 * The samples of one function in one build, by address; and the two listings that are made of them.
 */
#pragma once

#include <stdio.h>

#include "symbols/build.h"
#include "ui/table.h"
#include "view/meter.h"

struct share_of_code {
	uint64_t self;
	uint64_t total; /* with what is called from there */
};

struct annotated_address {
	uint64_t offset;
	struct share_of_code amounts;
};

struct annotation {
	const char *function;
	const struct meter *meter;
	struct build *build;
	int program_fd; /* -1 if the file is not at hand */
	struct elf_image program;

	struct annotated_address *addresses; /* in order */
	size_t count;
	uint64_t total;
};

/* Rows without samples that are shown on each side of one with samples. */
#define ANNOTATION_CONTEXT 2

static inline void share_of_code_add(struct share_of_code *sum, struct share_of_code more)
{
	sum->self += more.self;
	sum->total += more.total;
}

#define ANNOTATION_COLUMNS                                                                         \
	{ "SHARE", .right = true }, { "TOTAL", .right = true },                                    \
	{                                                                                          \
		"SELF", .right = true                                                              \
	}

/* Adds the cells of those columns, which are blank without samples. */
void annotation_add_cells(const struct annotation *annotation, struct share_of_code amounts,
			  struct table *table);

/* The row that stands for rows that are left out. */
void annotation_add_gap(struct table *table);

/* Each says on standard error what it cannot show, and why. */
void source_listing_print(const struct annotation *annotation, const char *source_dir, FILE *out);
void instruction_listing_print(const struct annotation *annotation, const char *objdump, FILE *out);

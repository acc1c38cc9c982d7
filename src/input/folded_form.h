/*
 * What the first lines of folded stacks say about all of them. Each tool writes its own variant.
 */
#pragma once

#include "sys/text.h"

#define FOLDED_MOST_DECIMALS 6

/* "STACK 12.5" */
struct folded_line {
	struct text stack; /* empty for a count alone */
	uint64_t whole;
	struct text fraction; /* its digits, without zeros at the end */
};

/* False if the line does not end with a count. */
bool folded_line_split(struct text text, struct folded_line *line);

struct folded_form {
	int decimals;	     /* that its weights need */
	bool has_two_counts; /* "STACK BEFORE AFTER" */
	bool lacks_process;  /* the root of a stack is a function */
};

/* start is whole lines. */
struct folded_form folded_form_of(struct text start);

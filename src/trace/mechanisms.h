/*
 * The ways in which time is lost: the kernel's functions that show each, its words, and its advice.
 */
#pragma once

#include "profile/incident.h"
#include "profile/sample.h"

#define MECHANISM_FUNCTIONS 10

struct mechanism {
	enum kernel_work work;
	const char *words; /* "an RCU grace period" */
	const char *advice;
	const char *functions[MECHANISM_FUNCTIONS]; /* one that ends in '*' is a prefix */
};

/* For WORK_NONE its words and its advice are NULL. */
const struct mechanism *mechanism_of(enum kernel_work work);

/* What the sample's stack shows, or its one function. */
enum kernel_work mechanism_in(const struct sample *sample);

/* The name is not empty. The compiler adds such endings as ".constprop.0" to it. */
bool kernel_function_is(struct text name, const char *pattern);

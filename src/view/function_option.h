/*
 * --function, for the views that are about one function.
 */
#pragma once

#include "sys/error.h"
#include "tally/function_name.h"

#define FUNCTION_OPTION(string)                                                                    \
	{                                                                                          \
		"function", 0, POPT_ARG_STRING, string, 0,                                         \
			"the function, as report top --by function names it", "NAME"               \
	}

int function_option_require(const char *given, struct error *error);

/* Fails, with the nearest name, if no sample had the function. */
int function_option_check_found(const struct function_name *function, struct error *error);

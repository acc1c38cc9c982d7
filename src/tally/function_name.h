/*
 * The function that the user named, among the names of folded stacks. The name may be spelled as
 * any view shows it.
 */
#pragma once

#include "sys/hashmap.h"

struct function_name {
	const char *given;
	struct hashmap spellings;
	struct hashmap others; /* names that did not match, kept until one does */
	bool found;
};

void function_name_init(struct function_name *function, const char *given);
bool function_name_is(struct function_name *function, struct text folded_name);
void function_name_free(struct function_name *function);

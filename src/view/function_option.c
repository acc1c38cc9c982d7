#include "view/function_option.h"

#include "ui/nearest.h"

#define LISTS_THEM "report top --by function lists those that ran"

int function_option_require(const char *given, struct error *error)
{
	return given && *given ? 0 : error_usage(error, "give --function NAME; " LISTS_THEM);
}

int function_option_check_found(const struct function_name *function, struct error *error)
{
	struct nearest nearest = { .typed = text_of(function->given) };

	if (function->found)
		return 0;
	for (size_t i = 0; i < function->others.count; i++)
		nearest_consider(&nearest, "", hashmap_key(&function->others, i));
	error_set(error, "no sample has the function '%s'; " LISTS_THEM, function->given);
	return nearest_advise(&nearest, error);
}

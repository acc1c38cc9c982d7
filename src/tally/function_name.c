#include "tally/function_name.h"

#include "profile/fold.h"

#define OTHERS_MOST_BYTES ((size_t)8 << 20)

void function_name_init(struct function_name *function, const char *given)
{
	/* Java's names are folded in a way of their own. */
	static const char *const threads[] = { "other", "java" };
	struct buffer folded = { 0 };

	*function = (struct function_name){ .given = given };
	hashmap_add(&function->spellings, text_of(given));
	for (size_t i = 0; i < COUNT_OF(threads); i++) {
		struct text names;

		folded.length = 0;
		fold_frame(&folded, &(struct sample){ .thread = text_of(threads[i]) },
			   &(struct frame){ .name = text_of(given) }, 0);
		names = buffer_text(&folded);
		if (text_skip(&names, ";"))
			hashmap_add(&function->spellings, text_cut(&names, ';'));
	}
	buffer_free(&folded);
}

bool function_name_is(struct function_name *function, struct text folded_name)
{
	bool is = hashmap_find(&function->spellings, folded_name) != HASHMAP_ABSENT;

	function->found |= is;
	if (!function->found && hashmap_bytes(&function->others) < OTHERS_MOST_BYTES)
		hashmap_add(&function->others, folded_name);
	return is;
}

void function_name_free(struct function_name *function)
{
	hashmap_free(&function->spellings);
	hashmap_free(&function->others);
}

#include "tally/callers.h"

#include <stdlib.h>

void callers_init(struct callers *callers, const char *function, size_t depth)
{
	*callers = (struct callers){ .depth = depth };
	function_name_init(&callers->function, function);
}

static uint32_t step(struct calltree *tree, uint32_t node, const struct text *names, size_t index)
{
	return calltree_child(
		tree, node,
		(struct call_label){ names[index], .kind = index ? LABEL_USER : LABEL_PROCESS });
}

void callers_add(struct callers *callers, struct text stack, uint64_t amount)
{
	size_t count = 0, outermost = 0, innermost = 0, at;
	uint32_t node = CALLTREE_ROOT;

	callers->all += amount;
	while (stack.length) {
		struct text *name = MEMORY_PUSH(callers->names, count, callers->name_capacity);

		*name = text_cut(&stack, ';');
		if (count > 1 && function_name_is(&callers->function, *name)) {
			innermost = count - 1;
			outermost = outermost ?: innermost;
		}
	}
	if (!outermost)
		return;
	for (at = outermost; at && outermost - at < callers->depth;)
		node = step(&callers->up, node, callers->names, --at);
	calltree_self(&callers->up, node)[innermost + 1 == count ? CALLERS_SELF : CALLERS_BELOW] +=
		amount;

	node = CALLTREE_ROOT;
	for (at = innermost; at + 1 < count && at - innermost < callers->depth;)
		node = step(&callers->down, node, callers->names, ++at);
	calltree_self(&callers->down, node)[at + 1 == count ? CALLERS_SELF : CALLERS_BELOW] +=
		amount;
}

size_t callers_bytes(const struct callers *callers)
{
	return hashmap_bytes(&callers->up.labels) + hashmap_bytes(&callers->up.nodes) +
	       hashmap_bytes(&callers->down.labels) + hashmap_bytes(&callers->down.nodes);
}

void callers_free(struct callers *callers)
{
	function_name_free(&callers->function);
	calltree_free(&callers->up);
	calltree_free(&callers->down);
	free(callers->names);
}

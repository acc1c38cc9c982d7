#include "view/picture/flame_stacks.h"

#include <stdlib.h>

#include "analysis/ranking.h"

static void append_reversed(struct buffer *out, struct text names)
{
	while (names.length) {
		const char *before = memrchr(names.bytes, ';', names.length - 1);
		const char *last = before ? before + 1 : names.bytes;

		buffer_append(out, text_between(last, names.bytes + names.length));
		names = text_between(names.bytes, last);
	}
}

void flame_stacks_add(struct flame_stacks *stacks, const struct sample *sample, unsigned part,
		      uint64_t amount)
{
	struct buffer *key = &stacks->folded;
	struct text names;

	key->length = 0;
	fold_sample(key, sample,
		    FOLD_MARK_KERNEL | FOLD_FILES | (stacks->labels ? FOLD_LABELS : 0));
	buffer_append_byte(key, ';');
	if (stacks->without_process || stacks->reversed) {
		names = buffer_text(key);
		if (stacks->without_process)
			text_cut(&names, ';');
		key = &stacks->rearranged;
		key->length = 0;
		(stacks->reversed ? append_reversed : buffer_append)(key, names);
	}
	buffer_append_byte(key, (char)part);
	ranking_add(&stacks->groups, buffer_text(key), (struct totals){ .weight = amount });
	stacks->totals[part] += amount;
}

struct text flame_stacks_get(const struct flame_stacks *stacks, size_t id, unsigned *part,
			     uint64_t *amount)
{
	struct text names = hashmap_key(&stacks->groups, id);

	*part = (unsigned char)names.bytes[--names.length];
	*amount = ranking_totals(&stacks->groups, id)->weight;
	return names;
}

/* A frame of the sweep's current stack. */
struct level {
	size_t end;			 /* of its name's ';' in the stack */
	uint32_t node;			 /* HASHMAP_ABSENT until it has proved wide enough */
	uint64_t amount[CALLTREE_PARTS]; /* so far, without that of callees in the tree */
};

/*
 * A pass over the sorted stacks. Those that share a frame are adjacent, so each frame is opened
 * once, and its amount is complete when it is closed.
 */
struct sweep {
	const struct flame_stacks *stacks;
	struct calltree *tree;
	uint64_t too_narrow[CALLTREE_PARTS];
	struct text stack;
	struct level *levels; /* the root first */
	size_t depth;
	size_t capacity;
};

static uint32_t node_at(struct sweep *sweep, size_t depth)
{
	struct level *level = &sweep->levels[depth];
	struct call_label label = { .resolved = true };
	struct text name;
	bool kernel, process;

	if (level->node != HASHMAP_ABSENT)
		return level->node;
	name = text_between(sweep->stack.bytes + level[-1].end, sweep->stack.bytes + level->end);
	process = sweep->stacks->reversed ? level->end == sweep->stack.length : depth == 1;
	label.name = fold_next(&name, &kernel);
	label.kind = kernel ? LABEL_KERNEL : LABEL_USER;
	if (process && !sweep->stacks->without_process)
		label.kind = LABEL_PROCESS;
	level->node = calltree_child(sweep->tree, node_at(sweep, depth - 1), label);
	return level->node;
}

static void close_level(struct sweep *sweep)
{
	struct level *level = &sweep->levels[--sweep->depth];
	bool wide = level->node != HASHMAP_ABSENT;
	uint64_t *to;

	for (size_t part = 0; part < CALLTREE_PARTS; part++)
		wide = wide || level->amount[part] > sweep->too_narrow[part];
	to = wide ? calltree_self(sweep->tree, node_at(sweep, sweep->depth)) : level[-1].amount;
	for (size_t part = 0; part < CALLTREE_PARTS; part++)
		to[part] += level->amount[part];
}

static size_t common_length(struct text a, struct text b)
{
	size_t most = a.length < b.length ? a.length : b.length, length = 0;

	while (length + sizeof(uint64_t) <= most &&
	       !memcmp(a.bytes + length, b.bytes + length, sizeof(uint64_t)))
		length += sizeof(uint64_t);
	while (length < most && a.bytes[length] == b.bytes[length])
		length++;
	return length;
}

static void move_to(struct sweep *sweep, struct text stack)
{
	size_t shared = common_length(sweep->stack, stack);

	while (sweep->levels[sweep->depth - 1].end > shared)
		close_level(sweep);
	sweep->stack = stack;
	for (size_t at = sweep->levels[sweep->depth - 1].end; at < stack.length;) {
		const char *end = memchr(stack.bytes + at, ';', stack.length - at);

		at = (size_t)(end + 1 - stack.bytes);
		if (sweep->depth == sweep->capacity)
			sweep->levels = memory_reserve(sweep->levels, &sweep->capacity,
						       sweep->depth + 1, sizeof(*sweep->levels));
		sweep->levels[sweep->depth++] = (struct level){ .end = at, .node = HASHMAP_ABSENT };
	}
}

/* The amount of a frame that is too narrow to draw goes to its caller. */
static void build_tree(const struct flame_stacks *stacks, struct calltree *tree)
{
	struct sweep sweep = { .stacks = stacks, .tree = tree };
	uint32_t *ids = ranking_sort(&stacks->groups, ranking_by_key, NULL);

	MEMORY_PUSH(sweep.levels, sweep.depth, sweep.capacity)->node = CALLTREE_ROOT;
	for (size_t part = 0; part < CALLTREE_PARTS; part++)
		sweep.too_narrow[part] =
			(uint64_t)(SVG_NARROWEST_SHARE * (double)stacks->totals[part]);
	for (size_t i = 0; i < stacks->groups.count; i++) {
		uint64_t amount;
		unsigned part;

		move_to(&sweep, flame_stacks_get(stacks, ids[i], &part, &amount));
		sweep.levels[sweep.depth - 1].amount[part] += amount;
	}
	while (sweep.depth)
		close_level(&sweep);
	free(sweep.levels);
	free(ids);
}

void flame_stacks_draw(const struct flame_stacks *stacks, struct svg_options options, FILE *out)
{
	struct calltree tree = { 0 };

	build_tree(stacks, &tree);
	options.hanging = stacks->reversed;
	svg_write(&tree, &options, out);
	calltree_free(&tree);
}

void flame_stacks_free(struct flame_stacks *stacks)
{
	hashmap_free(&stacks->groups);
	buffer_free(&stacks->rearranged);
	buffer_free(&stacks->folded);
}

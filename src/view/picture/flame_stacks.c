#include "view/picture/flame_stacks.h"

#include <stdlib.h>

/* A graph's frames may take this much. Each takes its name, and about so much more. */
#define GRAPH_BYTES ((size_t)16 << 20)
#define FRAME_BYTES 128

/* A tree of up to this much is built once, and its narrow frames are passed over in drawing. */
#define TREE_BYTES (2 * GRAPH_BYTES)

/* Each is twice as wide as the one before, from SVG_NARROWEST_SHARE to more than half. */
#define WIDTH_CLASSES 14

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
	ranking_add(&stacks->groups, buffer_text(key),
		    (struct totals){ sample->state == SAMPLE_RUNNING ? sample_count(sample) : 0,
				     amount });
	stacks->totals[part] += amount;
}

struct text flame_stacks_names(struct text key, unsigned *part)
{
	*part = (unsigned char)key.bytes[--key.length];
	return key;
}

struct text flame_stacks_get(const struct flame_stacks *stacks, size_t id, unsigned *part,
			     uint64_t *amount)
{
	*amount = ranking_totals(&stacks->groups, id)->weight;
	return flame_stacks_names(hashmap_key(&stacks->groups, id), part);
}

/* A frame of the sweep's current stack. */
struct level {
	size_t end;			 /* of its name's ';' in the stack */
	uint32_t node;			 /* HASHMAP_ABSENT until it has proved wide enough */
	uint64_t amount[CALLTREE_PARTS]; /* so far, without that of callees in the tree */
	double width;			 /* so far, with that of all callees */
};

/*
 * A pass over the sorted stacks. Those that share a frame are adjacent, so each frame is opened
 * once, and its amount is complete when it is closed.
 */
struct sweep {
	const struct flame_stacks *stacks;
	struct calltree *tree;
	double unit_widths[CALLTREE_PARTS]; /* of an amount of 1, as a share of the graph */
	double narrowest;
	size_t bytes;			   /* of the frames that are wide enough */
	size_t class_bytes[WIDTH_CLASSES]; /* the same by their width */
	struct buffer stack;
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

static void count_frame(struct sweep *sweep, const struct level *level)
{
	size_t bytes = FRAME_BYTES + level->end - level[-1].end, class = 0;

	while (class + 1 < WIDTH_CLASSES && level->width >= SVG_NARROWEST_SHARE * (2 << class))
		class ++;
	sweep->class_bytes[class] += bytes;
	sweep->bytes += bytes;
}

/* Once there is too much, the tree is of no use, and the frames are only counted. */
static void close_level(struct sweep *sweep)
{
	struct level *level = &sweep->levels[--sweep->depth];
	bool wide = level->width >= sweep->narrowest;
	uint64_t *to;

	if (sweep->depth) {
		level[-1].width += level->width;
		if (wide)
			count_frame(sweep, level);
	}
	to = !sweep->depth || (wide && sweep->bytes <= TREE_BYTES) ?
		     calltree_self(sweep->tree, node_at(sweep, sweep->depth)) :
		     level[-1].amount;
	for (size_t part = 0; part < CALLTREE_PARTS; part++)
		to[part] += level->amount[part];
}

static void move_to(struct sweep *sweep, struct text stack)
{
	size_t shared = text_common_length(buffer_text(&sweep->stack), stack);

	while (sweep->levels[sweep->depth - 1].end > shared)
		close_level(sweep);
	sweep->stack.length = shared;
	buffer_append(&sweep->stack, text_from(stack, shared));
	for (size_t at = sweep->levels[sweep->depth - 1].end; at < stack.length;) {
		const char *end = memchr(stack.bytes + at, ';', stack.length - at);

		at = (size_t)(end + 1 - stack.bytes);
		if (sweep->depth == sweep->capacity)
			sweep->levels = memory_reserve(sweep->levels, &sweep->capacity,
						       sweep->depth + 1, sizeof(*sweep->levels));
		sweep->levels[sweep->depth++] = (struct level){ .end = at, .node = HASHMAP_ABSENT };
	}
}

static int add_stack(void *state, struct text key, struct totals totals, struct error *error)
{
	struct sweep *sweep = state;
	struct level *leaf;
	unsigned part;

	(void)error;
	move_to(sweep, flame_stacks_names(key, &part));
	leaf = &sweep->levels[sweep->depth - 1];
	leaf->amount[part] += totals.weight;
	leaf->width += (double)totals.weight * sweep->unit_widths[part];
	return 0;
}

/* The amount of a frame that is too narrow to draw goes to its caller. */
static int build_tree(struct sweep *sweep, struct error *error)
{
	int result;

	MEMORY_PUSH(sweep->levels, sweep->depth, sweep->capacity)->node = CALLTREE_ROOT;
	result =
		spill_visit(&sweep->stacks->spill, &sweep->stacks->groups, add_stack, sweep, error);
	while (sweep->depth)
		close_level(sweep);
	buffer_free(&sweep->stack);
	return result;
}

static double narrowest_that_fits(const struct sweep *sweep)
{
	size_t bytes = sweep->bytes, class = 0;

	while (bytes > GRAPH_BYTES && class + 1 < WIDTH_CLASSES)
		bytes -= sweep->class_bytes[class ++];
	return SVG_NARROWEST_SHARE * (1 << class);
}

int flame_stacks_write(const struct flame_stacks *stacks, struct svg_options options, FILE *out,
		       struct error *error)
{
	const uint64_t *totals = stacks->totals;
	struct calltree tree = { 0 };
	struct sweep sweep = { stacks, &tree, .narrowest = SVG_NARROWEST_SHARE };
	struct buffer subtitle = { 0 };
	int result;

	/* In a comparison each side gives half of a frame's width. */
	for (size_t part = 0; part < CALLTREE_PARTS; part++)
		if (totals[part])
			sweep.unit_widths[part] =
				options.differential ?
					0.5 / (double)totals[part] :
					1 / (double)(totals[0] + totals[1] + totals[2]);
	result = build_tree(&sweep, error);
	options.narrowest = narrowest_that_fits(&sweep);
	if (!result && sweep.bytes > TREE_BYTES) {
		sweep.narrowest = options.narrowest;
		sweep.bytes = 0;
		calltree_free(&tree);
		result = build_tree(&sweep, error);
	}
	if (options.narrowest > SVG_NARROWEST_SHARE) {
		buffer_printf(&subtitle, "%s%sframes under %.2g%% are left out",
			      options.subtitle ?: "", options.subtitle ? "; " : "",
			      100 * options.narrowest);
		options.subtitle = buffer_string(&subtitle);
	}
	options.hanging = stacks->reversed;
	if (!result)
		svg_write(&tree, &options, out);
	calltree_free(&tree);
	buffer_free(&subtitle);
	free(sweep.levels);
	return result;
}

void flame_stacks_free(struct flame_stacks *stacks)
{
	hashmap_free(&stacks->groups);
	spill_free(&stacks->spill);
	buffer_free(&stacks->rearranged);
	buffer_free(&stacks->folded);
}

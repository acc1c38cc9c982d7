#include "tally/calltree.h"

#include <stdlib.h>

#include "profile/fold.h"
#include "profile/frame.h"
#include "tally/ranking.h"

/* The key of a label is this header, then the name, then the file. */
struct label_header {
	uint32_t name_length;
	uint16_t kind;
	uint16_t resolved;
};

static uint32_t add_node(struct calltree *tree, uint32_t parent, struct call_label label)
{
	struct label_header header = { (uint32_t)label.name.length, (uint16_t)label.kind,
				       label.resolved };
	struct node_key key = { .parent = parent };

	tree->key.length = 0;
	buffer_append(&tree->key, HASHMAP_KEY(header));
	buffer_append(&tree->key, label.name);
	if (tree->keeps_files)
		buffer_append(&tree->key, label.file);
	key.label = hashmap_add(&tree->labels, buffer_text(&tree->key));
	return hashmap_add(&tree->nodes, HASHMAP_KEY(key));
}

static void ensure_root(struct calltree *tree)
{
	if (tree->nodes.count)
		return;
	tree->nodes = HASHMAP_OF(uint64_t[CALLTREE_PARTS]);
	add_node(tree, HASHMAP_ABSENT,
		 (struct call_label){ .name = TEXT("all"), .resolved = true });
}

uint32_t calltree_child(struct calltree *tree, uint32_t parent, struct call_label label)
{
	ensure_root(tree);
	return add_node(tree, parent, label);
}

struct text call_name(const struct sample *sample, const struct frame *frame, struct buffer *room)
{
	if (frame->name.length)
		return frame->name;
	room->length = 0;
	fold_frame(room, sample, frame, FOLD_LABELS);
	return text_between(room->bytes + strlen(";"), room->bytes + room->length);
}

uint32_t calltree_locate(struct calltree *tree, const struct sample *sample)
{
	struct text process = sample->comm.length ? sample->comm : TEXT("[unknown]");
	uint32_t node = calltree_child(tree, CALLTREE_ROOT,
				       (struct call_label){ .name = process, .resolved = true });

	for (size_t i = sample->depth; i--;) {
		const struct frame *frame = &sample->frames[i];
		struct pathname_room room;
		struct text file = frame_pathname(frame, &room);

		if (!sample->has_stack && file.length)
			node = add_node(
				tree, node,
				(struct call_label){ text_basename(file), file, LABEL_FILE, true });
		node = add_node(
			tree, node,
			(struct call_label){ call_name(sample, frame, &tree->name), file,
					     frame->kind == FRAME_USER ? LABEL_USER : LABEL_KERNEL,
					     frame->name.length > 0 });
	}
	return node;
}

struct node_key calltree_node(const struct calltree *tree, uint32_t node)
{
	struct node_key key;

	memcpy(&key, hashmap_key(&tree->nodes, node).bytes, sizeof(key));
	return key;
}

uint64_t *calltree_self(struct calltree *tree, uint32_t node)
{
	ensure_root(tree);
	return hashmap_value(&tree->nodes, node);
}

static struct call_label decode_label(struct text key)
{
	const char *name = key.bytes + sizeof(struct label_header);
	struct label_header header;

	memcpy(&header, key.bytes, sizeof(header));
	return (struct call_label){ { name, header.name_length },
				    text_between(name + header.name_length, key.bytes + key.length),
				    (enum label_kind)header.kind,
				    header.resolved };
}

struct call_label calltree_label(const struct calltree *tree, uint32_t label)
{
	return decode_label(hashmap_key(&tree->labels, label));
}

static int by_name(const struct hashmap *labels, uint32_t a, uint32_t b)
{
	return text_compare(decode_label(hashmap_key(labels, a)).name,
			    decode_label(hashmap_key(labels, b)).name);
}

/* Where a node goes in the flat array. A parent's number is always below its children's. */
struct placement {
	struct node_key key;
	uint32_t size;	 /* the nodes in its subtree */
	uint32_t offset; /* from its parent at first, and later from the root */
	uint32_t placed; /* the nodes below it that have an offset so far */
	uint32_t next_same_label;
};

/* Going through the labels by name puts every node's children in order, with only one sort. */
static void order_children(const struct calltree *tree, struct placement *places)
{
	uint32_t *labels = ranking_sort(&tree->labels, by_name, NULL);
	uint32_t *first = memory_alloc(tree->labels.count, sizeof(*first));

	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		places[node].next_same_label = first[places[node].key.label];
		first[places[node].key.label] = node;
	}
	for (size_t rank = 0; rank < tree->labels.count; rank++)
		for (uint32_t node = first[labels[rank]]; node;
		     node = places[node].next_same_label) {
			struct placement *parent = &places[places[node].key.parent];

			places[node].offset = 1 + parent->placed;
			parent->placed += places[node].size;
		}
	free(labels);
	free(first);
}

static struct placement *place_nodes(const struct calltree *tree)
{
	struct placement *places = memory_alloc(tree->nodes.count, sizeof(*places));

	for (size_t node = tree->nodes.count; node--;) {
		struct placement *place = &places[node];

		place->key = calltree_node(tree, (uint32_t)node);
		place->size++;
		if (node != CALLTREE_ROOT)
			places[place->key.parent].size += place->size;
	}
	order_children(tree, places);
	for (size_t node = 1; node < tree->nodes.count; node++)
		places[node].offset += places[places[node].key.parent].offset;
	return places;
}

struct call *calltree_flatten(struct calltree *tree)
{
	struct placement *places;
	struct call *calls;

	ensure_root(tree);
	places = place_nodes(tree);
	calls = memory_alloc(tree->nodes.count, sizeof(*calls));
	for (uint32_t node = 0; node < tree->nodes.count; node++) {
		const struct placement *place = &places[node];
		struct call *call = &calls[place->offset];

		*call = (struct call){ node, place->key.label, .end = place->offset + place->size };
		memcpy(call->total, calltree_self(tree, node), sizeof(call->total));
		if (node != CALLTREE_ROOT)
			call->depth = calls[places[place->key.parent].offset].depth + 1;
	}
	for (size_t node = tree->nodes.count - 1; node != CALLTREE_ROOT; node--)
		for (size_t part = 0; part < CALLTREE_PARTS; part++)
			calls[places[places[node].key.parent].offset].total[part] +=
				calls[places[node].offset].total[part];
	free(places);
	return calls;
}

void calltree_free(struct calltree *tree)
{
	hashmap_free(&tree->labels);
	hashmap_free(&tree->nodes);
	buffer_free(&tree->key);
	buffer_free(&tree->name);
}

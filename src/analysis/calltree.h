/*
 * Stacks merged into a tree under one root: process, then callers, then the running function. A
 * sample without a stack is process, file, function. Zeroed, a tree is empty.
 */
#pragma once

#include "profile/sample.h"
#include "sys/buffer.h"
#include "sys/hashmap.h"

#define CALLTREE_ROOT 0

/* A node's amount is kept in parts: by enum sample_state, or by the side of a comparison. */
#define CALLTREE_PARTS 3

/* The page knows these values. */
enum label_kind { LABEL_PROCESS, LABEL_FILE, LABEL_USER, LABEL_KERNEL };

/* What a node is called. Its texts are raw and untrusted. */
struct call_label {
	struct text name;
	struct text file; /* empty unless the tree keeps files */
	enum label_kind kind;
	bool resolved; /* name is a symbol, and no stand-in for one */
};

struct calltree {
	bool keeps_files; /* functions of one name in different files stay apart */

	struct hashmap labels;
	struct hashmap nodes;
	struct buffer key;
	struct buffer name;
};

struct node_key {
	uint32_t parent;
	uint32_t label;
};

/* A node with the sums of its subtree, which is the calls from its own index up to end. */
struct call {
	uint32_t node;
	uint32_t label;
	uint32_t depth;
	uint32_t end;
	uint64_t total[CALLTREE_PARTS];
};

/* A frame's symbol. For one without, its file in brackets, which is written into room. */
struct text call_name(const struct sample *sample, const struct frame *frame, struct buffer *room);

/* Parent's child with that label, which is added if it is new. */
uint32_t calltree_child(struct calltree *tree, uint32_t parent, struct call_label label);

/* The node at which the sample's stack ends. */
uint32_t calltree_locate(struct calltree *tree, const struct sample *sample);

/* The parts of the amount that ends at node. Valid until the tree grows. */
uint64_t *calltree_self(struct calltree *tree, uint32_t node);

/* Both of those, by the sample's state. */
void calltree_add(struct calltree *tree, const struct sample *sample, uint64_t amount);

struct node_key calltree_node(const struct calltree *tree, uint32_t node);
struct call_label calltree_label(const struct calltree *tree, uint32_t label);

/* All tree->nodes.count nodes, depth first from the root, with callees by name. Caller frees. */
struct call *calltree_flatten(struct calltree *tree);

void calltree_free(struct calltree *tree);

static inline uint64_t call_amount(const struct call *call)
{
	return call->total[0] + call->total[1] + call->total[2];
}

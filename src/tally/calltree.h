/*
 * Stacks merged into a tree under one root: process, then callers, then the running function. A
 * sample without a stack is process, file, function. Zeroed, a tree is empty.
 */
#pragma once

#include "profile/sample.h"
#include "sys/buffer.h"
#include "sys/hashmap.h"

#define CALLTREE_ROOT 0

/* A node has three amounts, indexed by enum sample_state or, in a comparison, by side. */
#define CALLTREE_PARTS 3

/* The scripts in share/page depend on these values. */
enum label_kind { LABEL_PROCESS, LABEL_FILE, LABEL_USER, LABEL_KERNEL };

/* What a node is called. Its texts are raw and untrusted. */
struct call_label {
	struct text name;
	struct text file; /* empty unless the tree keeps files */
	enum label_kind kind;
	bool resolved; /* name is a symbol, not a placeholder such as "[libc.so.6]" */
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

/* A node of the flattened tree. Its subtree runs from its own index up to end. */
struct call {
	uint32_t node;
	uint32_t label;
	uint32_t depth;
	uint32_t end;
	uint64_t total[CALLTREE_PARTS]; /* with its callees */
};

/* The frame's symbol or, if it has none, its file in brackets, which is built in room. */
struct text call_name(const struct sample *sample, const struct frame *frame, struct buffer *room);

/* Parent's child with that label, which is added if it is new. */
uint32_t calltree_child(struct calltree *tree, uint32_t parent, struct call_label label);

/* The node at which the sample's stack ends. */
uint32_t calltree_locate(struct calltree *tree, const struct sample *sample);

/* The node's own amounts, without its callees'. Valid until the tree grows. */
uint64_t *calltree_self(struct calltree *tree, uint32_t node);

struct node_key calltree_node(const struct calltree *tree, uint32_t node);
struct call_label calltree_label(const struct calltree *tree, uint32_t label);

/* All tree->nodes.count nodes, depth first from the root, with callees by name. Caller frees. */
struct call *calltree_flatten(struct calltree *tree);

void calltree_free(struct calltree *tree);

static inline uint64_t call_amount(const struct call *call)
{
	return call->total[0] + call->total[1] + call->total[2];
}

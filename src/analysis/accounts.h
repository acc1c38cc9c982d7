/*
 * Adds a stall's slices up by their owners, and makes its shares and spans of them.
 */
#pragma once

#include "analysis/families.h"
#include "analysis/holders.h"

/* The ids of the time that is unaccounted. */
enum { NOT_TRACED, NO_INTERRUPTS };

/* The key of a share. */
struct owner {
	enum share_kind kind;
	enum holder_class class;
	int id;	    /* a thread, the head of a family, or the name of an interrupt */
	int family; /* as a bool, but without padding */
	enum relation relation;
};

struct accounts {
	struct incident *incident;
	struct families families;
	struct hashmap by_owner;
	struct hashmap parts; /* by account, and thread or handler: nanoseconds */
	struct hashmap names; /* of interrupts */
};

void accounts_init(struct accounts *accounts, const struct task_tree *tasks,
		   struct incident *incident, int64_t start_ns);

/* Comes first, for each slice that may be charged to the task that had it. */
void accounts_note_task(struct accounts *accounts, const struct cpu_trace *trace,
			const struct slice *slice);

/* The interrupt, the task, its family or ourselves: whoever had the slice. */
struct owner accounts_holder(struct accounts *accounts, const struct cpu_trace *trace,
			     const struct slice *slice);

/* Adds a span too, so slices come in order. late is whether it counts towards the cause. */
void accounts_charge(struct accounts *accounts, const struct cpu_trace *trace,
		     const struct slice *slice, struct owner owner, bool late);

/* Gives the incident its shares and these ends, and frees the accounts. */
void accounts_finish(struct accounts *accounts, int64_t start_ns, int64_t end_ns);

/* The trace tells a thread's names and priority, and only /proc its policy and cgroup. */
void accounts_describe_task(const struct task_tree *tasks, const struct incident *incident, int tid,
			    int16_t prio, struct suspect *task);

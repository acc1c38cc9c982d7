/*
 * Adds a stall's slices up by their owners, and makes its shares and spans of them.
 */
#pragma once

#include "trace/families.h"
#include "trace/holders.h"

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

struct share_totals {
	struct incident *incident;
	struct families families;
	struct hashmap by_owner;
	struct hashmap parts; /* by account, and thread or handler: nanoseconds */
	struct hashmap names; /* of interrupts */
};

void shares_init(struct share_totals *accounts, const struct task_tree *tasks,
		 struct incident *incident, int64_t start_ns);

/* Comes first, for each slice that may be charged to the task that had it. */
void shares_note_task(struct share_totals *accounts, const struct cpu_trace *trace,
		      const struct slice *slice);

/* The interrupt, the task, its family or ourselves: whoever had the slice. */
struct owner shares_holder(struct share_totals *accounts, const struct cpu_trace *trace,
			   const struct slice *slice);

/* Adds a span too, so slices come in order. late is whether it counts towards the cause. */
void shares_charge(struct share_totals *accounts, const struct cpu_trace *trace,
		   const struct slice *slice, struct owner owner, bool late);

/* Gives the incident its shares and these ends, and frees the accounts. */
void shares_finish(struct share_totals *accounts, int64_t start_ns, int64_t end_ns);

/* The trace tells a thread's names and priority, and only /proc its policy and cgroup. */
void shares_describe_task(const struct task_tree *tasks, const struct incident *incident, int tid,
			  int16_t prio, struct suspect *task);

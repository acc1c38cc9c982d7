#include "verdict/offenders.h"

#include "tally/ranking.h"

#define MOST_MIB 128

static const char *after(const char *string)
{
	return string + strlen(string) + 1;
}

/* A group's strings point into its key in the hashmap. */
static uint32_t find_group(struct offenders *offenders, struct offender fresh)
{
	struct buffer key = { 0 };
	struct offender *group;
	uint32_t id;

	offenders->offences.value_size = sizeof(int);
	offenders->groups.value_size = sizeof(*group);
	buffer_printf(&key, "%d%c%s%c%s", fresh.cause, 0, fresh.comm, 0, fresh.function);
	fresh.offence = hashmap_add(&offenders->offences, buffer_text(&key));
	buffer_printf(&key, "%c%s", 0, fresh.host);
	id = hashmap_add(&offenders->groups, buffer_text(&key));
	group = hashmap_value(&offenders->groups, id);
	buffer_free(&key);

	if (!group->incidents) {
		*group = fresh;
		group->comm = after(hashmap_key(&offenders->groups, id).bytes);
		group->function = after(group->comm);
		group->host = after(group->function);
		++*(int *)hashmap_value(&offenders->offences, fresh.offence);
	}
	return id;
}

/* Saturates. A negative sum is unknown, and counts as 0. */
static void add_to(int64_t *sum, int64_t amount)
{
	if (__builtin_add_overflow(MAX(*sum, 0), amount, sum))
		*sum = INT64_MAX;
}

int offenders_add(struct offenders *offenders, const struct session *session,
		  const struct incident *incident, struct error *error)
{
	const struct verdict *verdict = &incident->verdict;
	const struct offender fresh = {
		.host = session->host	       ?:
				session->input ?:
						 "",
		.cause = verdict->cause,
		.comm = verdict->name[0] && verdict->culprit.tid <= 0 ? verdict->name :
									verdict->culprit.comm,
		.function = verdict->function	  ?:
				    verdict->file ?:
						    "",
		.starved_ns = -1,
		.longest_ns = -1,
	};
	const uint32_t id = find_group(offenders, fresh);
	struct offender *group = hashmap_value(&offenders->groups, id);
	struct label date = session_date(session, incident->stall.start_ns);
	const bool starved_nobody = verdict->cause == CAUSE_SELF && !incident->stall.source;
	const int64_t starved_ns = starved_nobody ? -1 : stall_length_ns(&incident->stall);

	if (!group->incidents && strcmp(verdict->culprit.thread, group->comm) != 0)
		text_copy(text_of(verdict->culprit.thread), group->thread, sizeof(group->thread));
	else if (strcmp(verdict->culprit.thread, group->thread) != 0)
		group->thread[0] = '\0';
	add_to(&group->incidents, 1);
	add_to(&group->incidents, incident->alike);
	if (starved_ns >= 0)
		add_to(&group->starved_ns, starved_ns);
	if (incident->alike_ns > 0 && !starved_nobody)
		add_to(&group->starved_ns, incident->alike_ns);
	group->longest_ns = MAX(group->longest_ns, starved_ns);
	if (strcmp(date.string, group->last.string) > 0)
		group->last = date;
	if ((hashmap_bytes(&offenders->groups) + hashmap_bytes(&offenders->offences)) >> 20 <
	    MOST_MIB)
		return (int)id;
	return error_set(error, "there are more different offenders than fit in %d MiB; %s",
			 MOST_MIB, "choose fewer stalls with --since, --until or --session");
}

static int worst_first(const struct hashmap *groups, uint32_t left, uint32_t right)
{
	const struct offender *a = hashmap_value(groups, left), *b = hashmap_value(groups, right);

	if (a->incidents != b->incidents)
		return a->incidents > b->incidents ? -1 : 1;
	if (a->starved_ns != b->starved_ns)
		return a->starved_ns > b->starved_ns ? -1 : 1;
	return strcmp(a->host, b->host)		?:
		       strcmp(a->comm, b->comm) ?:
						  strcmp(a->function, b->function);
}

uint32_t *offenders_sort(const struct offenders *offenders)
{
	return ranking_sort(&offenders->groups, worst_first, NULL);
}

int offenders_hosts(const struct offenders *offenders, const struct offender *offender)
{
	return *(const int *)hashmap_value(&offenders->offences, offender->offence);
}

void offenders_free(struct offenders *offenders)
{
	hashmap_free(&offenders->groups);
	hashmap_free(&offenders->offences);
}

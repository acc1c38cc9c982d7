#include "words/chain.h"

#include <stdio.h>

#include "words/breakdown.h"
#include "words/tasks.h"

struct link_name {
	char string[TASK_NAME_BYTES + 16];
};

/* The threads of a program often have one name, and then get their ids too. */
static struct link_name name_of(const struct incident *incident, const struct share *link)
{
	const struct suspect *task = &link->holder.culprit;
	struct link_name name;
	int namesakes = 0;

	for (size_t i = 0; i < incident->link_count; i++)
		namesakes += !strcmp(task_short_name(&incident->links[i].holder.culprit),
				     task_short_name(task));
	snprintf(name.string, sizeof(name.string), namesakes > 1 ? "%s (tid %d)" : "%s",
		 task_short_name(task), task->tid);
	return name;
}

/* The previous link is a runnable thread, and this link is what kept that thread off the CPU. */
static void append_obstacle(const struct incident *incident, const struct share *link,
			    struct buffer *out)
{
	buffer_printf(out, "; %s ", name_of(incident, link - 1).string);
	if (link->kind == SHARE_TASK && !link->others) {
		buffer_printf(out, "preempted by %s", name_of(incident, link).string);
	} else {
		buffer_append(out, TEXT("held up by "));
		breakdown_share_name(link, out);
	}
}

static void append_thread(const struct incident *incident, const struct share *link,
			  struct buffer *out)
{
	bool woke = link != incident->links;

	buffer_printf(out, "%s%s", woke ? "; woken by " : "", name_of(incident, link).string);
	if (link->kind == SHARE_BLOCKED || link->kind == SHARE_THROTTLED)
		buffer_printf(out, "%s %s", woke ? ", itself" : "",
			      link->kind == SHARE_BLOCKED ? task_wait_words(&link->holder) :
							    "throttled");
}

void chain_words(const struct incident *incident, struct buffer *out)
{
	for (size_t i = 0; i < incident->link_count; i++) {
		const struct share *link = &incident->links[i];

		(i && link[-1].kind != SHARE_BLOCKED ? append_obstacle : append_thread)(incident,
											link, out);
		if (verdict_has_code(&link->holder))
			buffer_append(out, TEXT(" in "));
		verdict_code(&link->holder, out);
		if (link->kind == SHARE_BLOCKED && link->holder.name[0])
			buffer_printf(out, "; woken by %s", link->holder.name);
	}
}

void chain_summary(const struct incident *incident, struct buffer *out)
{
	const struct share *last;

	if (!incident->link_count)
		return;
	last = &incident->links[incident->link_count - 1];
	if (last == incident->links)
		buffer_printf(out, "it was %s", task_wait_words(&last->holder));
	else if (last[-1].kind == SHARE_BLOCKED)
		buffer_printf(out, "it waited for %s", name_of(incident, last).string);
	else if (last->kind == SHARE_TASK && !last->others)
		buffer_printf(out, "it waited for %s, which %s kept off the CPU",
			      name_of(incident, last - 1).string, name_of(incident, last).string);
}

#include "view/chain.h"

#include "view/breakdown.h"
#include "view/tasks.h"

static const char *name_of(const struct share *link)
{
	return task_short_name(&link->holder.culprit);
}

static void append_function(const struct share *link, struct buffer *out)
{
	if (link->holder.function)
		buffer_printf(out, " in %s", link->holder.function);
}

/* The last link may be what held up the thread before it, which is then not one that blocked. */
static void append_link(const struct share *link, const struct share *before, struct buffer *out)
{
	if (before && before->kind != SHARE_BLOCKED) {
		buffer_printf(out, "; %s %s by ", name_of(before),
			      link->kind == SHARE_TASK ? "preempted" : "held up");
		if (link->kind == SHARE_TASK && !link->others)
			buffer_append(out, text_of(name_of(link)));
		else
			breakdown_share_name(link, out);
		append_function(link, out);
		return;
	}
	buffer_printf(out, "%s%s", before ? "; woken by " : "", name_of(link));
	if (link->kind == SHARE_BLOCKED) {
		buffer_printf(out, "%s %s", before ? ", itself" : "",
			      task_wait_words(&link->holder));
	} else if (link->kind == SHARE_THROTTLED) {
		buffer_append(out, TEXT(", itself throttled"));
	}
	append_function(link, out);
	if (link->kind == SHARE_BLOCKED && link->holder.name[0])
		buffer_printf(out, "; woken by %s", link->holder.name);
}

void chain_words(const struct incident *incident, struct buffer *out)
{
	for (size_t i = 0; i < incident->link_count; i++)
		append_link(&incident->links[i], i ? &incident->links[i - 1] : NULL, out);
}

void chain_summary(const struct incident *incident, struct buffer *out)
{
	const struct share *last =
		incident->link_count > 1 ? &incident->links[incident->link_count - 1] : NULL;

	if (incident->link_count == 1 && incident->links->kind == SHARE_BLOCKED)
		buffer_printf(out, "it was %s", task_wait_words(&incident->links->holder));
	if (!last)
		return;
	if (last[-1].kind == SHARE_BLOCKED)
		buffer_printf(out, "it waited for %s", name_of(last));
	else if (last->kind == SHARE_TASK && !last->others)
		buffer_printf(out, "it waited for %s, which %s kept off the CPU", name_of(last - 1),
			      name_of(last));
}

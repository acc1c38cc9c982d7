#include "watch/take.h"

#include <stdio.h>
#include <stdlib.h>

#include "watch/chores.h"

struct take *take_new(const struct workspace *workspace, enum trigger trigger)
{
	static unsigned serial;
	struct take *take = memory_alloc(1, sizeof(*take));

	session_init_here(&take->session, trigger);
	take->last_trigger_ns = take->recording.from_ns = take->session.clock_ns;
	take->recording.until_ns = NEVER_NS;
	snprintf(take->recording.prefix, sizeof(take->recording.prefix), "%s/%u.", workspace->path,
		 ++serial);
	return take;
}

void take_free(struct take *take)
{
	tether_release(&take->counters);
	recorder_forget(&take->recording);
	if (take_is_session(take))
		chores_discard(take->recording.prefix);
	session_free(&take->session);
	free(take);
}

bool take_is_session(const struct take *take)
{
	return take->session.trigger != TRIGGER_NONE && take->session.trigger != TRIGGER_UNPROFILED;
}

bool take_has_ongoing_stall(const struct take *take)
{
	for (size_t i = 0; i < take->session.incident_count; i++)
		if (take->session.incidents[i].stall.ongoing)
			return true;
	return false;
}

void take_append(struct take **list, struct take *take)
{
	while (*list)
		list = &(*list)->next;
	take->next = NULL;
	*list = take;
}

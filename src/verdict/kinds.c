#include "verdict/kinds.h"

#include <stdlib.h>

#include "sys/hashmap.h"
#include "trace/misses.h"

static void describe_kind(const struct incident *incident, int64_t threshold_ns,
			  struct buffer *kind)
{
	const struct share *largest = NULL;

	for (size_t i = 0; i < incident->share_count; i++)
		if (!largest || incident->shares[i].late_ns > largest->late_ns)
			largest = &incident->shares[i];
	kind->length = 0;
	buffer_printf(kind, "%d %d %d %s%c", incident->stall.source, incident->stall.cpu,
		      misses_is_refuted(incident, threshold_ns), incident->subject.thread, '\0');
	if (largest)
		buffer_printf(kind, "%d %d %s%c%s%c", largest->kind, largest->relation,
			      largest->holder.name, '\0', largest->holder.culprit.thread, '\0');
	for (size_t i = 0; i < incident->actor_count; i++)
		if (&incident->shares[incident->actors[i].of_share] == largest)
			buffer_printf(kind, "%s%c", incident->actors[i].holder.culprit.thread,
				      '\0');
	if (incident->link_count)
		buffer_printf(kind, "%d", incident->links[0].holder.wait);

	/* Its end is yet to be told. */
	if (incident->stall.ongoing)
		buffer_printf(kind, " %d", incident->stall.tid);
}

void kinds_keep_longest(struct session *session, int64_t threshold_ns)
{
	struct hashmap kinds = { 0 };
	struct buffer kind = { 0 };

	for (size_t i = 0; i < session->incident_count; i++) {
		struct incident shorter = session->incidents[i], *kept;
		size_t known = kinds.count;

		describe_kind(&shorter, threshold_ns, &kind);
		kept = &session->incidents[hashmap_add(&kinds, buffer_text(&kind))];
		if (kinds.count > known) {
			*kept = shorter;
			continue;
		}
		if (stall_length_ns(&shorter.stall) > stall_length_ns(&kept->stall)) {
			const struct incident longer = shorter;

			shorter = *kept;
			*kept = longer;
		}
		kept->alike += shorter.alike + 1;
		kept->alike_ns += shorter.alike_ns + stall_length_ns(&shorter.stall);
		if (!misses_is_refuted(&shorter, threshold_ns))
			session->omitted_longest_ns =
				MAX(session->omitted_longest_ns, stall_length_ns(&shorter.stall));
		incident_free(&shorter);
	}
	session->incident_count = kinds.count;
	hashmap_free(&kinds);
	buffer_free(&kind);
}

void kinds_count_omitted(struct session *session)
{
	for (size_t i = 0; i < session->incident_count; i++)
		session->omitted_stalls =
			MAX(session->omitted_stalls, 0) + session->incidents[i].alike;
}

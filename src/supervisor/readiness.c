#include "supervisor/readiness.h"

#include "supervisor/service/async_io.h"
#include "ui/log.h"

void readiness_announce(const struct sessions *sessions, const struct fifo *fifo,
			struct systemd *systemd)
{
	const struct settings *settings = sessions->settings;
	struct buffer what = { 0 };

	buffer_append(&what, text_of(cpus_format(&settings->traced).string));
	if (settings->rules.by_policy)
		buffer_append(&what,
			      TEXT(" for the program's real-time threads, or else its main one"));
	for (size_t i = 0; !settings->rules.by_policy && settings->threads && settings->threads[i];
	     i++)
		buffer_printf(&what, "%s %s", i ? "," : " for thread", settings->threads[i]);
	if (settings->threads && CPU_COUNT(&settings->cpus))
		buffer_printf(&what, ", and cpu %s", cpus_format(&settings->cpus).string);
	if (settings->priority)
		buffer_printf(&what, " at priority %d, every %s", settings->priority,
			      clock_duration(settings->period_ns).string);
	log_info("watching cpu %s: threshold %s, %s recorder%s%s%s", buffer_string(&what),
		 clock_duration(settings->miss_threshold_ns).string,
		 sessions_recorder_name(sessions),
		 sessions_have_trace(sessions) ? " with trace" : "",
		 fifo->path ? ", control FIFO " : "", fifo->path ?: "");
	buffer_free(&what);
	systemd_tell(systemd, "READY=1");
	async_io_say_ready();
}

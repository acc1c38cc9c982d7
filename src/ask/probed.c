#include "ask/probed.h"

#include <signal.h>

#include "sys/files.h"
#include "sys/signals.h"

/* Blocks every signal that could end us before the probes are removed. */
int probes_measure(struct probe *probes, size_t count, struct measure *measure, struct error *error)
{
	int fd = signals_open(error, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGUSR1, SIGUSR2,
			      SIGALRM, SIGXFSZ);
	int result = fd < 0 ? -1 : 0;

	for (size_t i = 0; result == 0 && i < count; i++)
		if (probes[i].locked && probe_add(&probes[i], error) < 0)
			result = error_prefix(error, "cannot probe %s", probes[i].name);
	if (result == 0)
		result = measure_run(measure, error);
	if (result == 0 && !measure->elapsed_ns)
		result = error_set(error, "interrupted before the recording began");
	for (size_t i = 0; i < count; i++)
		probe_remove(&probes[i]);

	/* Discard the pending signals, which only end the recording. A new one ends us. */
	while (fd >= 0 && signals_next(fd))
		;
	file_close(&fd);
	signals_restore();
	return result;
}

/*
 * poor-perf [OPTION...] -- COMMAND, --pid and --fail: the main job with a summary at its end.
 */
#include "app/app.h"
#include "cli/pids.h"
#include "cli/watch.h"
#include "cli/watch_options.h"
#include "supervisor/supervisor.h"

static int check_request(const struct watch_request *request, struct error *error)
{
	const char *const *operands = request->operands;

	if (operands[0] && strcmp(operands[-1], "--") != 0)
		return error_usage(
			error,
			"unexpected argument '%s'; a program to watch comes after --, see %s --help",
			operands[0], PACKAGE_NAME);
	if (operands[0] && request->pids)
		return error_usage(error, "give either --pid or a command, not both");
	if (watch_options_ask_oneshot())
		return error_usage(error, "--mode oneshot looks for no stall, and takes no %s",
				   operands[0]	 ? "command; " PACKAGE_NAME " run profiles one" :
				   request->pids ? "--pid" :
						   "--fail");
	return 0;
}

static int read_pids(const char *list, struct thread_rules *rules, struct error *error)
{
	struct hashmap chosen = { 0 };
	int result = list ? pids_read_list(list, MOST_THREADS, &chosen, error) : 0;

	for (size_t i = 0; result == 0 && i < chosen.count; i++)
		rules->pids[i] = pids_at(&chosen, i);
	hashmap_free(&chosen);
	return result;
}

int command_watch(int argc, const char **argv, struct error *error)
{
	static const char *const unnamed[] = { NULL };
	struct settings settings = watch_options_defaults();
	struct watch_request request;
	int parsed;

	pids_join_words(&argc, argv);
	parsed = watch_parse(argc, argv, &request, error);
	if (parsed != 0)
		return parsed < 0 ? -1 : 0;
	if (!watch_needs_summary(&request))
		return watch_run(error);
	if (request.operands[0] || request.pids) {
		settings.threads = unnamed;
		settings.output = NO_OUTPUT;
	}
	if (check_request(&request, error) < 0 || watch_options_apply(&settings, error) < 0 ||
	    read_pids(request.pids, &settings.rules, error) < 0)
		return -1;
	settings.rules.by_policy = settings.threads == unnamed;
	if (perf_options.dry_run)
		return supervisor_describe(&settings, error);
	return app_watch(&settings, request.operands[0] ? request.operands : NULL, request.fails,
			 error);
}

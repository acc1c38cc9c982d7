# Each part of the tree lists its own files in a module.am.

AM_CPPFLAGS = -include config.h -iquote $(srcdir)/src -DPKGDATADIR='"$(pkgdatadir)"' \
	-DSYSCONFDIR='"$(sysconfdir)"' -DBINDIR='"$(bindir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	$(ELFUTILS_CFLAGS) $(JANSSON_CFLAGS) $(ZLIB_CFLAGS) $(LZMA_CFLAGS) $(ZSTD_CFLAGS) \
	$(XXHASH_CFLAGS) $(NCURSES_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes $(WERROR_CFLAGS)
LDADD = libpoorperf.a $(ELFUTILS_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) $(LZMA_LIBS) $(ZSTD_LIBS) \
	$(NCURSES_LIBS)

# The converter is nearly all in a library, which the unit tests link too.
pkglibexec_PROGRAMS = poor-perf-converter
noinst_LIBRARIES = libpoorperf.a
poor_perf_converter_SOURCES = src/converter.c
libpoorperf_a_SOURCES = $(SUPERVISOR_SOURCES)

# The supervisor is compiled apart, for size, from its own directory and these files of others. The
# linker drops what it does not call, so it needs none of the optional libraries.
bin_PROGRAMS = poor-perf
poor_perf_SOURCES = src/main.c $(SUPERVISOR_SOURCES) \
	src/cli/command.c src/cli/config_file.c src/cli/options.c src/cli/watch.c \
	src/cli/watch_options.c \
	src/input/decode.c \
	src/capture/window.c \
	src/words/tasks.c src/words/verdict.c \
	src/verdict/cause.c \
	src/trace/task_tree.c src/trace/wait_reason.c \
	src/perf/control.c src/perf/data/excerpt.c src/perf/data/formats.c \
	src/perf/names/held_files.c src/perf/perf.c \
	src/perf/perf_session.c src/perf/pmu.c src/perf/record_spec.c src/perf/sampling.c \
	src/perf/scope.c src/perf/script/command.c src/perf/tracefs.c \
	src/perf/tracing.c src/perf/workload.c \
	src/profile/escape.c src/profile/event.c src/profile/frame.c src/profile/incident.c \
	src/profile/lines.c src/profile/message.c src/profile/session.c src/profile/spans.c \
	src/profile/blind.c src/profile/stack_faults.c \
	src/symbols/build.c src/symbols/build_id.c \
	src/ui/display.c src/ui/log.c src/ui/nearest.c src/ui/quote.c src/ui/terminal.c \
	src/sys/args.c src/sys/buffer.c src/sys/child.c src/sys/clock.c src/sys/cpus.c \
	src/sys/error.c src/sys/files.c src/sys/hashmap.c src/sys/idle_group.c src/sys/kallsyms.c \
	src/sys/idle_states.c \
	src/sys/local_socket.c src/sys/memory.c src/sys/priority.c src/sys/proc_reader.c \
	src/sys/proc_stat.c src/sys/queue.c src/sys/resident.c src/sys/signals.c src/sys/text.c \
	src/sys/thread.c src/sys/wakeups.c src/sys/workspace.c
poor_perf_CFLAGS = $(AM_CFLAGS) -ffunction-sections -fdata-sections
poor_perf_LDFLAGS = -Wl,--gc-sections $(SMALL_LDFLAGS)
poor_perf_LDADD =

# After CFLAGS, whose -O2 would win otherwise.
$(poor_perf_OBJECTS): override CFLAGS += $(SMALL_CFLAGS)

EXTRA_PROGRAMS =
dist_pkgdata_DATA =
EXTRA_DIST = bootstrap
CLEANFILES = $(EXTRA_PROGRAMS)

include share/module.am
include src/cli/module.am
include src/top/module.am
include src/app/module.am
include src/selftest/module.am
include src/scan/module.am
include src/worker/module.am
include src/supervisor/module.am
include src/run/module.am
include src/ask/module.am
include src/stat/module.am
include src/view/module.am
include src/input/module.am
include src/explain/module.am
include src/capture/module.am
include src/words/module.am
include src/offcpu/module.am
include src/verdict/module.am
include src/trace/module.am
include src/tally/module.am
include src/perf/module.am
include src/profile/module.am
include src/symbols/module.am
include src/ui/module.am
include src/sys/module.am
include man/module.am
include t/module.am

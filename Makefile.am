# Each part of the tree lists its own files in a module.am.

AM_CPPFLAGS = -include config.h -iquote $(srcdir)/src -DPKGDATADIR='"$(pkgdatadir)"' \
	-DSYSCONFDIR='"$(sysconfdir)"' \
	$(ELFUTILS_CFLAGS) $(JANSSON_CFLAGS) $(ZLIB_CFLAGS) $(LZMA_CFLAGS) $(ZSTD_CFLAGS) \
	$(XXHASH_CFLAGS) $(NCURSES_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes $(WERROR_CFLAGS)
LDADD = libpoorperf.a $(ELFUTILS_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) $(LZMA_LIBS) $(ZSTD_LIBS) \
	$(NCURSES_LIBS)

# All but the command layer is a library, which the unit tests link too.
bin_PROGRAMS = poor-perf
noinst_LIBRARIES = libpoorperf.a
poor_perf_SOURCES = src/main.c
libpoorperf_a_SOURCES =

EXTRA_PROGRAMS =
dist_pkgdata_DATA =
EXTRA_DIST = bootstrap
CLEANFILES = $(EXTRA_PROGRAMS)

include share/module.am
include src/cli/module.am
include src/top/module.am
include src/selftest/module.am
include src/supervisor/module.am
include src/run/module.am
include src/ask/module.am
include src/stat/module.am
include src/view/module.am
include src/input/module.am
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

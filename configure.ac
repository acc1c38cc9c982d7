AC_PREREQ([2.69])
AC_INIT([poor-perf], [1.1.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects std-options tar-ustar -Wall])
AM_SILENT_RULES([yes])

own_cflags=${CFLAGS+set}
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AS_IF([test "$ac_cv_sys_file_offset_bits" = 64],
	[AC_DEFINE([_TIME_BITS], [64], [Has a 32-bit glibc count time past 2038.])])
AC_SUBST([ARFLAGS], [${ARFLAGS-cr}])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
AC_PROG_SED
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [make every compiler warning an error])])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

# IF_IT_LINKS(VARIABLE, flags): adds the flags to the variable, if this toolchain takes them.
AC_DEFUN([IF_IT_LINKS], [
	AC_MSG_CHECKING([whether $CC takes $2])
	saved_flags=$$1 $1="$$1 -Werror -Wl,--fatal-warnings $2"
	AC_LINK_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])],
		[AC_MSG_RESULT([yes]); $1="$saved_flags $2"],
		[AC_MSG_RESULT([no]); $1=$saved_flags])
])

# What makes a program small. The supervisor gets it in place of the usual -O2.
SMALL_CFLAGS= SMALL_LDFLAGS=
AS_CASE([" $CFLAGS "], [*" -O2 "*], [
	usual_cflags=$CFLAGS usual_ldflags=$LDFLAGS
	CFLAGS="$CFLAGS -Os -fno-asynchronous-unwind-tables"
	IF_IT_LINKS([CFLAGS], [-flto=auto -ffat-lto-objects])
	IF_IT_LINKS([CFLAGS], [-flto-partition=one])
	IF_IT_LINKS([CFLAGS], [-fno-plt])
	IF_IT_LINKS([CFLAGS], [-malign-data=abi])
	IF_IT_LINKS([LDFLAGS], [-Wl,-z,pack-relative-relocs])
	SMALL_CFLAGS=${CFLAGS#"$usual_cflags"}
	SMALL_LDFLAGS="$SMALL_CFLAGS ${LDFLAGS#"$usual_ldflags"}"
	CFLAGS=$usual_cflags LDFLAGS=$usual_ldflags])
AC_SUBST([SMALL_CFLAGS])
AC_SUBST([SMALL_LDFLAGS])

AC_ARG_ENABLE([minimal],
	[AS_HELP_STRING([--enable-minimal],
		[build only the watchdog and the text reports, on libc and libpopt])])
AS_IF([test "$enable_minimal" = yes],
	[AC_DEFINE([MINIMAL_BUILD], [1], [Define to leave out all but the watchdog and text reports.])])
AS_IF([test "$enable_minimal" = yes && test "$own_cflags" != set], [
	CFLAGS="-g $SMALL_CFLAGS -ffunction-sections -fdata-sections"
	LDFLAGS="$LDFLAGS $SMALL_LDFLAGS -Wl,--gc-sections"
	IF_IT_LINKS([CFLAGS], [-Oz])
	IF_IT_LINKS([CFLAGS], [-fno-inline-functions-called-once])
	SMALL_CFLAGS= SMALL_LDFLAGS=])
AM_CONDITIONAL([FULL], [test "$enable_minimal" != yes])

AC_SEARCH_LIBS([pthread_create], [pthread])
AC_CHECK_HEADER([popt.h], [AC_SEARCH_LIBS([poptGetContext], [popt], [have_popt=yes])])
AS_IF([test "$have_popt" != yes],
	[AC_MSG_ERROR([libpopt is missing; install libpopt-dev or popt-devel, or run ./bootstrap])])

# OPTIONAL_LIBRARY(name, VARIABLE, pkg-config modules, what it is for)
AC_DEFUN([OPTIONAL_LIBRARY], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without $4])], [],
		[AS_IF([test "$enable_minimal" = yes], [with_$1=no], [with_$1=check])])
	AS_IF([test "$with_$1" != no],
		[PKG_CHECK_MODULES([$2], [$3],
			[with_$1=yes
			 AC_DEFINE([HAVE_$2], [1], [Define if $1 is used.])],
			[AS_IF([test "$with_$1" = yes], [AC_MSG_ERROR([$1 was asked for, and is missing])])
			 with_$1=no])])
	AM_CONDITIONAL([HAVE_$2], [test "$with_$1" = yes])
])
OPTIONAL_LIBRARY([elfutils], [ELFUTILS], [libdw libelf], [symbols and source lines in reports])
OPTIONAL_LIBRARY([jansson], [JANSSON], [jansson], [JSON, the HTML page and --exec])
OPTIONAL_LIBRARY([zlib], [ZLIB], [zlib], [gzip input and pprof output])
OPTIONAL_LIBRARY([lzma], [LZMA], [liblzma], [the symbols in MiniDebugInfo])
OPTIONAL_LIBRARY([zstd], [ZSTD], [libzstd], [checked names in recordings of perf record -z])
OPTIONAL_LIBRARY([xxhash], [XXHASH], [libxxhash], [the faster hash function])
OPTIONAL_LIBRARY([ncurses], [NCURSES], [ncursesw], [the screen of poor-perf top])
OPTIONAL_LIBRARY([cmocka], [CMOCKA], [cmocka], [the unit tests])

AS_IF([test "$with_elfutils" = yes], [AC_SEARCH_LIBS([dlopen], [dl])])

# libiberty has no pkg-config file, and its header's place differs between distros.
AC_ARG_WITH([libiberty], [AS_HELP_STRING([--without-libiberty], [build without demangling])], [],
	[with_libiberty=$with_elfutils])
AS_IF([test "$with_libiberty" != no], [
	with_libiberty=no
	AC_CHECK_HEADERS([libiberty/demangle.h demangle.h],
		[AC_SEARCH_LIBS([cplus_demangle], [iberty], [with_libiberty=yes])
		 break])])
AS_IF([test "$with_libiberty" = yes], [AC_DEFINE([HAVE_LIBIBERTY], [1], [Define if libiberty is used.])])

# INSTALL_DIRECTORY(name, default, what goes there). Defaults stay under the prefix, for distcheck.
AC_DEFUN([INSTALL_DIRECTORY], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [where to install $3])])
	AS_CASE([$with_$1], [''|yes], [$1='$2'], [no], [$1=], [$1=$with_$1])
	AC_SUBST([$1])
])
INSTALL_DIRECTORY([systemdsystemunitdir], [${prefix}/lib/systemd/system], [the unit])
INSTALL_DIRECTORY([bashcompletiondir], [${datadir}/bash-completion/completions], [bash completion])
INSTALL_DIRECTORY([zshcompletiondir], [${datadir}/zsh/site-functions], [zsh completion])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([elfutils $with_elfutils, libiberty $with_libiberty, jansson $with_jansson, zlib $with_zlib, lzma $with_lzma, zstd $with_zstd, xxhash $with_xxhash, ncurses $with_ncurses])

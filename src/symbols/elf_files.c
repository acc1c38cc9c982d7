#include "symbols/elf_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(SYS_openat2) && __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#endif
#ifdef HAVE_ZLIB
#include <zlib.h>
#endif

#include "sys/args.h"
#include "sys/files.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define DEBUG_LINK ".gnu_debuglink"

/* An image's links are often absolute, and must not lead to this machine's own libraries. */
static int open_in_root(const char *sysroot, const char *path, int flags)
{
	int root, fd = -1;

	if (!sysroot)
		return open(path, flags);
	root = open(sysroot, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root < 0)
		return -1;
	errno = ENOSYS;
#ifdef RESOLVE_IN_ROOT
	fd = (int)syscall(
		SYS_openat2, root, path,
		&(struct open_how){ .flags = (unsigned)flags, .resolve = RESOLVE_IN_ROOT },
		sizeof(struct open_how));
#endif
	if (fd < 0 && (errno == ENOSYS || errno == EPERM))
		fd = openat(root, path + strspn(path, "/"), flags);
	file_close(&root);
	return fd;
}

/* Closes the descriptor if the file is not ELF. */
static int map_file(int fd, struct elf_image *image)
{
	if (fd >= 0 && !elf_image_map(image, fd)) {
		file_close(&fd);
		errno = ENOEXEC;
	}
	return fd;
}

static int keep_if(bool is_right_build, int fd, struct elf_image *image)
{
	if (fd < 0 || is_right_build)
		return fd;
	elf_image_unmap(image);
	file_close(&fd);
	errno = ESTALE;
	return -1;
}

int elf_files_open(const char *root, const char *path, struct elf_image *image)
{
	/* The path is untrusted, and merely opening a device can have side effects. */
	int fd = open_in_root(root, path, O_PATH | O_CLOEXEC);
	struct stat status;
	bool regular;

	*image = (struct elf_image){ 0 };
	if (fd < 0)
		return -1;
	regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	file_close(&fd);
	errno = ENOEXEC;
	if (regular)
		fd = open_in_root(root, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return map_file(fd, image);
}

static int open_build(const char *root, const char *path, const struct build_id *id,
		      struct elf_image *image)
{
	int fd = elf_files_open(root, path, image);

	return keep_if(fd >= 0 && elf_image_is(image, id), fd, image);
}

/* Frees the paths. */
static int open_first(const char *root, struct args *paths, const struct build_id *id,
		      struct elf_image *image)
{
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < paths->count; i++)
		fd = open_build(root, paths->argv[i], id, image);
	args_free(paths);
	return fd;
}

static struct text without_deleted(const char *path)
{
	struct text text = text_of(path);

	text.length -= text_ends_with(text, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0;
	return text;
}

/* As distributions, perf and debuginfod's cache file them; or under their own names. */
static void list_directory(const char *directory, const char *path, const struct build_id *id,
			   bool debug, struct args *paths)
{
	const char *suffix = debug ? ".debug" : "", *hex = id->string;

	if (build_id_is_gnu(id)) {
		args_printf(paths, "%s/.build-id/%.2s/%s%s", directory, hex, hex + 2, suffix);
		args_printf(paths, "%s/%.2s/%s%s", directory, hex, hex + 2, suffix);
		args_printf(paths, "%s/%s%s", directory, hex, suffix);
		args_printf(paths, "%s/.build-id/%.2s/%s/%s", directory, hex, hex + 2,
			    debug ? "debug" : "elf");
		args_printf(paths, "%s/%s/%s", directory, hex, debug ? "debuginfo" : "executable");
	}
	if (debug)
		args_printf(paths, "%s/%.*s.debug", directory,
			    TEXT_ARGS(text_basename(without_deleted(path))));
	args_printf(paths, "%s/%.*s", directory, TEXT_ARGS(text_basename(without_deleted(path))));
}

static int open_in_directories(const struct symbol_places *places, const char *path,
			       const struct build_id *id, bool debug, struct elf_image *image)
{
	char *perf_cache = memory_format("%s/.debug", getenv("HOME") ?: "");
	struct args paths = { 0 };

	for (const char *const *directory = places->debug_dirs; directory && *directory;
	     directory++)
		list_directory(*directory, path, id, debug, &paths);
	if (build_id_is_gnu(id))
		list_directory(perf_cache, path, id, debug, &paths);
	free(perf_cache);
	return open_first(NULL, &paths, id, image);
}

int elf_files_find(const struct symbol_places *places, const char *path, const struct build_id *id,
		   struct elf_image *image)
{
	char *plain = text_duplicate(without_deleted(path));
	int fd = open_build(places->sysroot, plain, id, image), failure = errno;

	if (fd < 0)
		fd = open_in_directories(places, path, id, false, image);
	free(plain);
	errno = failure;
	return fd;
}

/* The section holds a name, and then the checksum of that file. */
struct text elf_files_link_name(const struct elf_image *program)
{
	struct text link = elf_image_section(program, DEBUG_LINK).bytes;

	return text_cut(&link, '\0');
}

bool elf_files_is_linked(const struct elf_image *program, const struct elf_image *debug)
{
	const struct text link = elf_image_section(program, DEBUG_LINK).bytes;
	const struct build_id id = elf_image_gnu_id(program);

	if (id.string[0])
		return elf_image_is(debug, &id);
#ifdef HAVE_ZLIB
	return crc32_z(0, (const Bytef *)debug->bytes.bytes, debug->bytes.length) ==
	       elf_image_number(program, link, link.length - sizeof(uint32_t), sizeof(uint32_t));
#else
	(void)link;
	return false;
#endif
}

static int open_by_link(const struct symbol_places *places, const char *path,
			const struct elf_image *program, struct elf_image *image)
{
	const struct text name = elf_files_link_name(program);
	const struct text beside = text_between(path, text_basename(text_of(path)).bytes);
	struct args paths = { 0 };
	size_t in_sysroot;
	int fd = -1;

	/* Where gdb looks. */
	args_printf(&paths, "%.*s.debug/%.*s", TEXT_ARGS(beside), TEXT_ARGS(name));
	args_printf(&paths, DEBUG_DIRECTORY "%.*s%.*s", TEXT_ARGS(beside), TEXT_ARGS(name));
	args_printf(&paths, "%.*s%.*s", TEXT_ARGS(beside), TEXT_ARGS(name));
	in_sysroot = paths.count;
	for (const char *const *directory = places->debug_dirs; directory && *directory;
	     directory++)
		args_printf(&paths, "%s/%.*s", *directory, TEXT_ARGS(name));
	for (size_t i = 0; name.length && fd < 0 && i < paths.count; i++) {
		fd = elf_files_open(i < in_sysroot ? places->sysroot : NULL, paths.argv[i], image);
		fd = keep_if(fd >= 0 && elf_files_is_linked(program, image), fd, image);
	}
	args_free(&paths);
	return fd;
}

/* The stripped program has the same id, and may have the same name. */
static int keep_if_it_has_symbols(int fd, struct elf_image *image)
{
	return keep_if(fd >= 0 && elf_image_section(image, ".symtab").bytes.length, fd, image);
}

int elf_files_find_debug(const struct symbol_places *places, const char *path,
			 const struct build_id *id, const struct elf_image *program,
			 struct elf_image *image)
{
	int fd = keep_if_it_has_symbols(open_in_directories(places, path, id, true, image), image);
	struct args paths = { 0 };

	if (fd < 0 && build_id_is_gnu(id)) {
		args_printf(&paths, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id->string,
			    id->string + 2);
		fd = open_first(places->sysroot, &paths, id, image);
	}
	return fd < 0 ? open_by_link(places, path, program, image) : fd;
}

int elf_files_fetch_debug(const struct symbol_places *places, const struct build_id *id,
			  struct elf_image *image)
{
	int fd =
		places->servers && build_id_is_gnu(id) ? debuginfod_fetch(places->servers, id) : -1;

	fd = map_file(fd, image);
	return keep_if(fd >= 0 && elf_image_is(image, id), fd, image);
}

#include "profile/elf_files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(SYS_openat2) && __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#endif
#ifdef HAVE_ZLIB
#include <zlib.h>
#endif

#include "sys/files.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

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

Elf *elf_files_open(const char *sysroot, const char *path, struct error *error)
{
	/* The path comes from a profile, and merely opening a device can have side effects. */
	int fd = open_in_root(sysroot, path, O_PATH | O_CLOEXEC);
	struct stat status;
	bool regular = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	Elf *elf = NULL;

	if (regular) {
		file_close(&fd);
		fd = open_in_root(sysroot, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	}
	if (fd < 0) {
		error_errno(error, "%s%s", sysroot ? sysroot : "", path);
		return NULL;
	}
	elf_version(EV_CURRENT);
	if (regular)
		elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) < 0) {
		error_set(error, "%s%s: not an ELF file", sysroot ? sysroot : "", path);
		elf_end(elf);
		elf = NULL;
	}
	file_close(&fd);
	return elf;
}

static struct text build_id(Elf *elf)
{
	const void *bytes;
	ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);

	return length > 0 ? (struct text){ bytes, (size_t)length } : TEXT("");
}

static bool has_checksum(Elf *elf, GElf_Word checksum)
{
#ifdef HAVE_ZLIB
	size_t size = 0;
	const char *bytes = elf_rawfile(elf, &size);

	return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
#else
	(void)elf, (void)checksum;
	return false;
#endif
}

/* The debug file of another build would give wrong names, which is worse than none. */
static Elf *open_if_matching(const char *sysroot, const char *path, struct text id,
			     GElf_Word checksum)
{
	struct error ignored;
	Elf *debug = elf_files_open(sysroot, path, &ignored);

	if (debug && (id.length ? text_equal(id, build_id(debug)) : has_checksum(debug, checksum)))
		return debug;
	elf_end(debug);
	return NULL;
}

bool elf_files_id_path(Elf *elf, struct buffer *out)
{
	struct text id = build_id(elf);

	for (size_t i = 0; i < id.length; i++)
		buffer_printf(out, i ? "%02x" : ".build-id/%02x/", (unsigned char)id.bytes[i]);
	return id.length;
}

static Elf *open_by_build_id(const char *sysroot, Elf *elf)
{
	struct buffer path = { 0 };
	Elf *debug = NULL;

	buffer_printf(&path, DEBUG_DIRECTORY "/");
	if (elf_files_id_path(elf, &path)) {
		buffer_printf(&path, ".debug");
		debug = open_if_matching(sysroot, buffer_string(&path), build_id(elf), 0);
	}
	buffer_free(&path);
	return debug;
}

Elf *elf_files_open_debug(const char *sysroot, const char *path, Elf *elf)
{
	/* Where gdb looks for the file that .gnu_debuglink names. */
	static const struct {
		const char *before, *after;
	} places[] = { { "", ".debug/" }, { DEBUG_DIRECTORY, "" }, { "", "" } };
	const int directory_length = (int)(text_basename(text_of(path)).bytes - path);
	struct text id = build_id(elf);
	Elf *debug = open_by_build_id(sysroot, elf);
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);

	for (size_t i = 0; link && !debug && i < COUNT_OF(places); i++) {
		char *candidate = memory_format("%s%.*s%s%s", places[i].before, directory_length,
						path, places[i].after, link);

		debug = open_if_matching(sysroot, candidate, id, checksum);
		free(candidate);
	}
	return debug;
}

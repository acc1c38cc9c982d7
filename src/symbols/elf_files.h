/*
 * Finds the files of a build, and takes none that is of another. libdwfl would find them too, but
 * it cannot be kept inside a sysroot, and it asks debuginfod unbidden.
 */
#pragma once

#include "symbols/debuginfod.h"
#include "symbols/elf_image.h"

/* Zeroed, it is this machine's own files. */
struct symbol_places {
	const char *sysroot;	       /* stands for "/"; or NULL */
	const char *const *debug_dirs; /* ends with NULL; or NULL */
	struct debuginfod *servers;    /* or NULL */
};

/* The kernel adds this to the path of a mapped file that has been removed or replaced. */
#define DELETED_SUFFIX " (deleted)"

/*
 * Each returns a descriptor and maps the image, or returns -1. errno is then ENOEXEC for a file
 * that is not ELF, and ESTALE for one of another build.
 */

/* As if root, which may be NULL, were "/". */
int elf_files_open(const char *root, const char *path, struct elf_image *image);

/* The program or library itself. errno tells what is at its own path. */
int elf_files_find(const struct symbol_places *places, const char *path, const struct build_id *id,
		   struct elf_image *image);

/* Its separate debug file. program may be zeroed. The servers are not asked. */
int elf_files_find_debug(const struct symbol_places *places, const char *path,
			 const struct build_id *id, const struct elf_image *program,
			 struct elf_image *image);

/* The name in its .gnu_debuglink, or "". */
struct text elf_files_link_name(const struct elf_image *program);

/* Whether that is the file that the link means. */
bool elf_files_is_linked(const struct elf_image *program, const struct elf_image *debug);

int elf_files_fetch_debug(const struct symbol_places *places, const struct build_id *id,
			  struct elf_image *image);

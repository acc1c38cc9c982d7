/*
 * Finds and opens ELF files, on this machine or under a sysroot. Only in a build with elfutils.
 * libdwfl would do this too, but it cannot be kept inside a sysroot, and it asks debuginfod.
 */
#pragma once

#include <libelf.h>

#include "sys/buffer.h"

/* The result holds no descriptor; elf_end() frees it. NULL on failure. */
Elf *elf_files_open(const char *sysroot, const char *path, struct error *error);

/* Appends ".build-id/XX/REST", as debug files and perf's cache are named. False without an id. */
bool elf_files_id_path(Elf *elf, struct buffer *out);

/* The debug file that belongs to elf, which was opened by path; or NULL. */
Elf *elf_files_open_debug(const char *sysroot, const char *path, Elf *elf);

#include "perf/data/build_cache.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/data/datafile.h"
#include "profile/elf_files.h"
#include "sys/hashmap.h"

/* perf takes a plain file at .build-id/XX/REST for the library itself. */
static void link_library(struct workspace *cache, const char *path, const char *id_path)
{
	struct buffer directory = { 0 };
	struct error ignored;

	if (!cache->path[0] && workspace_create(cache, &ignored) < 0)
		return;
	for (const char *slash = id_path; (slash = strchr(slash, '/')); slash++) {
		directory.length = 0;
		buffer_append(&directory, text_between(id_path, slash));
		mkdirat(cache->fd, buffer_string(&directory), S_IRWXU);
	}
	(void)!symlinkat(path, cache->fd, id_path);
	buffer_free(&directory);
}

static void add_if_it_has_debug_file(struct workspace *cache, const char *path)
{
	struct error ignored;
	Elf *elf = elf_files_open(NULL, path, &ignored);
	Elf *debug = elf ? elf_files_open_debug(NULL, path, elf) : NULL;
	struct buffer id_path = { 0 };

	if (debug && elf_files_id_path(elf, &id_path))
		link_library(cache, path, buffer_string(&id_path));
	buffer_free(&id_path);
	elf_end(debug);
	elf_end(elf);
}

void build_cache_make(const char *data_path, struct workspace *cache)
{
	struct hashmap seen = { 0 };
	struct buffer path = { 0 };
	struct datafile file;
	struct record record;
	struct error ignored;

	if (datafile_open(&file, data_path, &ignored) < 0)
		return;
	for (size_t offset = 0; file.has_user_stacks && datafile_next(&file, &offset, &record);) {
		struct mapping_head mapping;
		struct text name;
		size_t known = seen.count;

		if (!datafile_mapping(&record, &mapping, &name) ||
		    !(mapping.protection & PROT_EXEC) || !text_starts_with(name, "/") ||
		    hashmap_add(&seen, name) < known)
			continue;
		path.length = 0;
		buffer_append(&path, name);
		add_if_it_has_debug_file(cache, buffer_string(&path));
	}
	buffer_free(&path);
	hashmap_free(&seen);
	datafile_close(&file);
}

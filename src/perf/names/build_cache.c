#include "perf/names/build_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include "perf/names/masks.h"
#include "sys/files.h"

/* perf looks for .build-id/XX/REST/elf and debug. Like the aliases, they lead to descriptors. */
static void add_link(const struct workspace *cache, const struct build_id *id, const char *name,
		     int fd)
{
	char path[128], target[64];

	snprintf(path, sizeof(path), ".build-id/%.2s/%s/%s", id->string, id->string + 2, name);
	snprintf(target, sizeof(target), "/proc/self/fd/%d", fd);
	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdirat(cache->fd, path, S_IRWXU);
	}
	(void)!symlinkat(target, cache->fd, path);
}

void build_cache_make(struct aliases *aliases, struct workspace *cache)
{
	for (uint32_t i = 0; i < aliases->by_name.count; i++) {
		struct alias *alias = hashmap_value(&aliases->by_name, i);
		const struct build_id id = elf_image_gnu_id(&alias->image);
		struct elf_image debug = { 0 };
		struct error ignored;

		if (alias->fd >= 0 && id.string[0])
			alias->debug_fd = elf_files_find_debug(
				&aliases->symbols->places, alias->path, &id, &alias->image, &debug);
		if (alias->debug_fd >= 0 && elf_image_all_names(&debug, masks_symbols_are_plain) &&
		    (cache->path[0] || workspace_create(cache, &ignored) == 0)) {
			fcntl(alias->debug_fd, F_SETFD, 0);
			add_link(cache, &id, "elf", alias->fd);
			add_link(cache, &id, "debug", alias->debug_fd);
		}
		elf_image_unmap(&debug);
	}
}

#include "perf/names/aliases.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "perf/names/masks.h"
#include "sys/files.h"

/* Another process may still have a file that the first one's path does not lead to. */
#define MOST_SEARCHES 32

/* For perf and for us, where a recording has more files than may be open. */
#define SPARE_DESCRIPTORS 64

/* In /proc/PID/maps. */
#define LINE_END "\\012"

/* What is known of the mappings that claim to be of one file. 0 is no alias yet. */
struct identity {
	uint32_t found;
	uint32_t missing;
	int searches;
};

static uint32_t add_alias(struct aliases *aliases, struct alias alias)
{
	char name[64];
	uint32_t index;

	/* The reader of perf script knows memory without a file by that suffix. */
	if (alias.fd >= 0)
		snprintf(name, sizeof(name), "/proc/self/fd/%d", alias.fd);
	else
		snprintf(name, sizeof(name), "/proc/self/fd/-%zu%s", aliases->by_name.count,
			 alias.kind == ALIAS_JIT ? ".map" : "");
	index = hashmap_add(&aliases->by_name, text_of(name));
	alias.debug_fd = -1;
	*(struct alias *)hashmap_value(&aliases->by_name, index) = alias;
	return index;
}

static struct alias *alias_at(const struct aliases *aliases, uint32_t index)
{
	return hashmap_value(&aliases->by_name, index);
}

static struct identity *identity_of(struct aliases *aliases, const char *path,
				    const struct build_id *id, dev_t device, uint64_t inode)
{
	const uint64_t place[] = { device, inode };
	struct buffer *key = &aliases->key;

	key->length = 0;
	buffer_append(key, (struct text){ path, strlen(path) + 1 });
	buffer_append(key, id->string[0] ? text_of(id->string) : BYTES_OF(place));
	return hashmap_entry(&aliases->by_identity, buffer_text(key));
}

static struct identity *identity_of_mapping(struct aliases *aliases, const char *path,
					    const struct recorded_mapping *mapping)
{
	const struct mapping_head *head = &mapping->head;

	return identity_of(aliases, path, &mapping->id, makedev(head->major, head->minor),
			   head->inode);
}

static char *path_of(const struct recorded_mapping *mapping)
{
	struct buffer path = { 0 };
	const char *at = mapping->path.bytes, *end = text_end(mapping->path), *escape;

	for (; mapping->listed &&
	       (escape = memmem(at, (size_t)(end - at), LINE_END, strlen(LINE_END)));
	     at = escape + strlen(LINE_END)) {
		buffer_append(&path, text_between(at, escape));
		buffer_append_byte(&path, '\n');
	}
	buffer_append(&path, text_between(at, end));
	return (char *)buffer_string(&path);
}

static bool is_code(const struct recorded_mapping *mapping)
{
	return mapping->head.protection & PROT_EXEC;
}

static bool is_anonymous(struct text path)
{
	static const char *const starts[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
					      "[anon",	"[heap]",    "[stack" };

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_starts_with(path, starts[i]))
			return true;
	return false;
}

/* perf names the vDSO from its own, unless it has an id to go by. */
static bool keeps_name(const struct aliases *aliases, const struct recorded_mapping *mapping)
{
	struct text name = mapping->path;

	if (mapping->of_kernel)
		return true;
	if (is_anonymous(name) && is_code(mapping))
		return false;
	if (text_starts_with(name, "[vdso"))
		return aliases->facts->same_boot ||
		       recording_listed_id(aliases->facts, name).string[0];
	return text_is(name, "//anon") || (text_skip(&name, "[") && text_ends_with(name, "]") &&
					   masks_is_plain(text_cut(&name, ']')) && !name.length);
}

/* perf follows a debug link, unchecked, from the working directory and from that of the alias. */
static bool has_misleading_link(const struct elf_image *program)
{
	char *name = text_duplicate(elf_files_link_name(program));
	bool misleads = *name && (strchr(name, '/') || !name[strspn(name, "0123456789")]);
	struct elf_image debug;
	int fd = *name && !misleads ? elf_files_open(NULL, name, &debug) : -1;

	if (fd >= 0) {
		misleads = !elf_files_is_linked(program, &debug) ||
			   !elf_image_all_names(&debug, masks_symbols_are_plain);
		elf_image_unmap(&debug);
	}
	file_close(&fd);
	free(name);
	return misleads;
}

/* The kernel may give one mapping of a file its inode, and a later one its build id. */
static void add_found(struct aliases *aliases, struct file_search *search)
{
	const struct build_id id = elf_image_gnu_id(&search->image);
	uint32_t index;

	fcntl(search->fd, F_SETFD, 0);

	/* Then we name that file's code ourselves. */
	if (!elf_image_all_names(&search->image, masks_symbols_are_plain) ||
	    has_misleading_link(&search->image) ||
	    (rlim_t)search->fd + SPARE_DESCRIPTORS > aliases->open_files.rlim_max)
		file_close(&search->fd);
	index = add_alias(aliases,
			  (struct alias){ ALIAS_PROGRAM, text_duplicate(text_of(search->path)),
					  .fd = search->fd, .changed_ns = search->changed_ns,
					  .image = search->image });
	identity_of_mapping(aliases, search->path, search->mapping)->found = index;
	if (id.string[0] && search->changed_ns != INT64_MIN)
		identity_of(aliases, search->path, &id, 0, 0)->found = index;
}

static uint32_t found_for(struct aliases *aliases, const char *path,
			  const struct recorded_mapping *mapping)
{
	uint32_t found = identity_of_mapping(aliases, path, mapping)->found;

	if (found && !mapping->id.string[0] &&
	    alias_at(aliases, found)->changed_ns > mapping->time_ns)
		return 0;
	return found;
}

static void search_for(struct aliases *aliases, const char *path,
		       const struct recorded_mapping *mapping)
{
	struct file_search search = { aliases->facts, &aliases->symbols->places, aliases->holder,
				      mapping, .path = path };
	struct identity *identity = identity_of_mapping(aliases, path, mapping);

	if (identity->searches++ >= (aliases->facts->same_boot ? MOST_SEARCHES : 1) &&
	    identity->missing)
		return;
	if (finder_find(&search))
		add_found(aliases, &search);
	else if (!identity->missing)
		identity->missing = add_alias(
			aliases,
			(struct alias){ ALIAS_PROGRAM, text_duplicate(text_of(path)), .fd = -1,
					.id = mapping->id, .problem = search.problem });
}

/* For memory without a file, and for files without code. Frees the path, or takes it over. */
static uint32_t alias_without_file(struct aliases *aliases, enum alias_kind kind, char *path,
				   int pid)
{
	struct identity *identity = identity_of(aliases, path, &(struct build_id){ "-" }, 0, 0);

	if (identity->missing)
		free(path);
	else
		identity->missing = add_alias(aliases, (struct alias){ kind, path, pid, .fd = -1 });
	return identity->missing;
}

static uint32_t choose_alias(struct aliases *aliases, const struct recorded_mapping *mapping)
{
	const struct mapping_head *head = &mapping->head;
	char *path;
	uint32_t index;

	if (is_anonymous(mapping->path) && is_code(mapping))
		return alias_without_file(aliases, ALIAS_JIT,
					  memory_format("/tmp/perf-%d.map", head->pid), head->pid);
	path = path_of(mapping);
	index = found_for(aliases, path, mapping);
	if (!index && is_code(mapping)) {
		index = identity_of_mapping(aliases, path, mapping)->missing;
		if (index)
			alias_at(aliases, index)->code =
				(struct code_range){ (int64_t)head->file_offset,
						     (int64_t)head->length };
	}
	if (!index)
		return alias_without_file(aliases, ALIAS_DATA, path, 0);
	free(path);
	return index;
}

void aliases_assign(struct aliases *aliases, struct recorded_mapping *mappings, size_t count)
{
	aliases->by_name = HASHMAP_OF(struct alias);
	aliases->by_identity = HASHMAP_OF(struct identity);
	add_alias(aliases, (struct alias){ .path = text_duplicate(TEXT("")), .fd = -1 });
	if (getrlimit(RLIMIT_NOFILE, &aliases->open_files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ aliases->open_files.rlim_max,
							   aliases->open_files.rlim_max });

	for (size_t i = 0; i < count; i++) {
		struct recorded_mapping *mapping = &mappings[i];
		char *path;

		mapping->alias = keeps_name(aliases, mapping) ? NO_ALIAS : EMPTY_ALIAS;
		if (mapping->alias == NO_ALIAS || is_anonymous(mapping->path))
			continue;
		path = path_of(mapping);
		mapping->id = finder_recorded_id(aliases->facts, mapping, path);
		if (is_code(mapping) && !found_for(aliases, path, mapping))
			search_for(aliases, path, mapping);
		free(path);
	}
	for (size_t i = 0; i < count; i++)
		if (mappings[i].alias != NO_ALIAS)
			mappings[i].alias = choose_alias(aliases, &mappings[i]);
}

struct alias *aliases_find(const struct aliases *aliases, struct text name)
{
	uint32_t index = hashmap_find(&aliases->by_name, name);

	return index == HASHMAP_ABSENT ? NULL : alias_at(aliases, index);
}

struct build *aliases_build(const struct aliases *aliases, struct alias *alias)
{
	struct build *build;

	if (alias->build || alias->kind != ALIAS_PROGRAM)
		return alias->build;
	if (alias->image.bytes.length) {
		alias->id = elf_image_id(&alias->image);
		alias->code = elf_image_code(&alias->image);
	}
	build = symbols_build(aliases->symbols, text_of(alias->path), &alias->id, alias->problem);
	build->code = alias->code;
	if (!build->sought && !build->program.bytes.length) {
		build->program = alias->image;
		alias->image = (struct elf_image){ 0 };
	}
	return alias->build = build;
}

void aliases_free(struct aliases *aliases)
{
	for (uint32_t i = 0; i < aliases->by_name.count; i++) {
		struct alias *alias = alias_at(aliases, i);

		elf_image_unmap(&alias->image);
		file_close(&alias->fd);
		file_close(&alias->debug_fd);
		free(alias->path);
	}
	if (aliases->open_files.rlim_max)
		setrlimit(RLIMIT_NOFILE, &aliases->open_files);
	hashmap_free(&aliases->by_name);
	hashmap_free(&aliases->by_identity);
	buffer_free(&aliases->key);
}

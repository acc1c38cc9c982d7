#include "sys/kallsyms.h"

#include <stdio.h>

/* The list may begin with a few per-CPU symbols whose address really is 0. */
#define SYMBOLS_PROBED 64

/* The kernel makes each line as it is read, so stopping early saves most of the time. */
struct reader {
	FILE *file;
	char line[1024];
	uint64_t address;
	struct text name;
};

/* Lines are "ADDRESS TYPE NAME", and then maybe "[MODULE]". */
static bool next_symbol(struct reader *reader)
{
	struct text line;

	if (!reader->file || !fgets(reader->line, sizeof(reader->line), reader->file))
		return false;
	line = text_trim(text_of(reader->line));
	text_to_hex(text_word(&line), &reader->address);
	text_word(&line);
	reader->name = text_word(&line);
	return true;
}

bool kallsyms_has_addresses(void)
{
	struct reader reader = { .file = fopen("/proc/kallsyms", "re") };

	for (int i = 0; i < SYMBOLS_PROBED && !reader.address && next_symbol(&reader); i++)
		;
	if (reader.file)
		fclose(reader.file);
	return reader.address;
}

void kallsyms_name_all(struct hashmap *names)
{
	struct reader reader = { .file = fopen("/proc/kallsyms", "re") };

	for (size_t unnamed = names->count; unnamed && next_symbol(&reader);) {
		uint32_t id = hashmap_find(names, HASHMAP_KEY(reader.address));
		char **name = id == HASHMAP_ABSENT ? NULL : hashmap_value(names, id);

		if (name && !*name) {
			*name = text_duplicate(reader.name);
			unnamed--;
		}
	}
	if (reader.file)
		fclose(reader.file);
}

void kallsyms_find(struct kernel_function *functions, size_t count)
{
	struct reader reader = { .file = fopen("/proc/kallsyms", "re") };

	for (size_t left = count; left && next_symbol(&reader);) {
		for (struct kernel_function *each = functions; each < functions + count; each++) {
			if (!each->start && text_is(reader.name, each->name)) {
				each->start = reader.address;
			} else if (each->start && !each->end && reader.address != each->start) {
				each->end = reader.address;
				left--;
			}
		}
	}
	if (reader.file)
		fclose(reader.file);
}

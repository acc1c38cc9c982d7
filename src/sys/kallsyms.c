#include "sys/kallsyms.h"

#include <inttypes.h>

#include "sys/files.h"

#define LARGEST_BYTES ((size_t)128 << 20)

/* The first line that holds the words. Lines are "ADDRESS TYPE NAME", and then maybe "[MODULE]". */
static struct text find_line(struct buffer *kallsyms, const char *words)
{
	struct error ignored;
	const char *found;
	struct text rest;

	if (!kallsyms->length) {
		buffer_append_byte(kallsyms, '\n');
		file_load("/proc/kallsyms", LARGEST_BYTES, kallsyms, &ignored);
	}
	found = strstr(buffer_string(kallsyms), words);
	if (!found)
		return TEXT("");
	while (*found != '\n')
		found--;
	rest = text_between(found + 1, text_end(buffer_text(kallsyms)));
	return text_cut(&rest, '\n');
}

void kallsyms_name_all(struct hashmap *names)
{
	FILE *file = names->count ? fopen("/proc/kallsyms", "re") : NULL;
	size_t unnamed = names->count;
	char bytes[1024];

	/* The kernel makes each line as it is read, so stopping early saves most of the time. */
	while (file && unnamed && fgets(bytes, sizeof(bytes), file)) {
		struct text line = text_trim(text_of(bytes));
		uint64_t address;
		uint32_t id;
		char **name;

		if (!text_to_hex(text_word(&line), &address) ||
		    (id = hashmap_find(names, HASHMAP_KEY(address))) == HASHMAP_ABSENT)
			continue;
		name = hashmap_value(names, id);
		text_word(&line);
		unnamed -= !*name;
		*name = *name ?: text_duplicate(text_word(&line));
	}
	if (file)
		fclose(file);
}

uint64_t kallsyms_address(struct buffer *kallsyms, const char *name)
{
	char words[128];
	struct text line;
	uint64_t address;

	snprintf(words, sizeof(words), " %s\n", name);
	line = find_line(kallsyms, words);
	return text_to_hex(text_word(&line), &address) ? address : 0;
}

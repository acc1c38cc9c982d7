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

struct text kallsyms_name(struct buffer *kallsyms, uint64_t address)
{
	char words[32];
	struct text line;

	snprintf(words, sizeof(words), "\n%0*" PRIx64 " ", address > UINT32_MAX ? 16 : 8, address);
	line = find_line(kallsyms, words);
	text_word(&line);
	text_word(&line);
	return text_word(&line);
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

#include "perf/names/hsperfdata.h"

#define MAGIC "\xca\xfe\xc0\xc0"
#define MAJOR_VERSION 2

/* A string of '0' and '1', of which the first is for attaching. */
#define CAPABILITIES "sun.rt.jvmCapabilities"

/* These two are those of HotSpot's perfMemory.hpp, in this machine's byte order. */
struct prologue {
	char magic[4];
	uint8_t byte_order, major_version, minor_version, accessible;
	uint32_t used, overflow;
	uint64_t changed;
	uint32_t entry_offset, entry_count;
};

/* Its offsets count from its own start. */
struct entry {
	uint32_t length, name_offset, vector_length;
	uint8_t type, flags, units, variability;
	uint32_t data_offset;
};

static struct text string_at(struct text bytes, size_t offset)
{
	if (offset > bytes.length)
		return TEXT("");
	bytes = text_from(bytes, offset);
	return text_cut(&bytes, '\0');
}

bool hsperfdata_allows_attach(struct text file)
{
	struct prologue prologue;
	struct entry entry;

	if (file.length < sizeof(prologue) || !text_starts_with(file, MAGIC))
		return false;
	memcpy(&prologue, file.bytes, sizeof(prologue));
	if (prologue.major_version != MAJOR_VERSION || prologue.entry_offset > file.length)
		return false;
	for (struct text rest = text_from(file, prologue.entry_offset);
	     rest.length >= sizeof(entry); rest = text_from(rest, entry.length)) {
		struct text bytes;

		memcpy(&entry, rest.bytes, sizeof(entry));
		if (entry.length < sizeof(entry) || entry.length > rest.length)
			break;
		bytes = (struct text){ rest.bytes, entry.length };
		if (text_is(string_at(bytes, entry.name_offset), CAPABILITIES))
			return text_starts_with(string_at(bytes, entry.data_offset), "1");
	}
	return false;
}

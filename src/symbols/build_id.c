#include "symbols/build_id.h"

#include <byteswap.h>
#include <elf.h>
#include <sys/param.h>

#define DIGITS "0123456789abcdef"

/* perf and the kernel cut an id to 20 bytes, and perf before 5.10 pads it to that. */
#define COMPARED_DIGITS 40

struct build_id build_id_of_bytes(struct text bytes)
{
	struct build_id id = { "" };

	for (size_t i = 0; i < bytes.length && 2 * i + 2 < sizeof(id.string); i++) {
		id.string[2 * i] = DIGITS[(unsigned char)bytes.bytes[i] >> 4];
		id.string[2 * i + 1] = DIGITS[bytes.bytes[i] & 0xf];
	}
	return id;
}

struct build_id build_id_of_notes(struct text notes, bool swapped)
{
	for (Elf32_Nhdr note; notes.length >= sizeof(note);) {
		uint64_t start, end;

		memcpy(&note, notes.bytes, sizeof(note));
		if (swapped)
			note = (Elf32_Nhdr){ bswap_32(note.n_namesz), bswap_32(note.n_descsz),
					     bswap_32(note.n_type) };
		start = sizeof(note) + roundup((uint64_t)note.n_namesz, sizeof(uint32_t));
		end = start + note.n_descsz;
		if (end > notes.length)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes.bytes + sizeof(note), ELF_NOTE_GNU, note.n_namesz))
			return build_id_of_bytes(
				(struct text){ notes.bytes + start, note.n_descsz });
		notes = text_from(notes, (size_t)MIN(roundup(end, sizeof(uint32_t)), notes.length));
	}
	return (struct build_id){ "" };
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	size_t a_length = strlen(a->string), b_length = strlen(b->string);

	for (size_t i = 0; i < COMPARED_DIGITS; i++)
		if ((i < a_length ? a->string[i] : '0') != (i < b_length ? b->string[i] : '0'))
			return false;
	return a_length && b_length;
}

bool build_id_is_gnu(const struct build_id *id)
{
	size_t digits = strspn(id->string, DIGITS);

	return digits > 2 && !id->string[digits];
}

#include "symbols/elf_image.h"

#include <elf.h>
#include <endian.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "sys/memory.h"

#define FIELD_IN(image, type, at, member)                                                          \
	elf_image_number(image, (image)->bytes, (at) + offsetof(type, member),                     \
			 sizeof(((type *)0)->member))

/* A member of the Ehdr, Phdr or Shdr at that offset. */
#define ELF_FIELD(image, type, at, member)                                                         \
	((image)->wide ? FIELD_IN(image, Elf64_##type, at, member) :                               \
			 FIELD_IN(image, Elf32_##type, at, member))

/* The start of .eh_frame_hdr: version 1, then a pointer of 4 bytes that counts from itself. */
#define USUAL_EH_FRAME_HDR "\x01\x1b"
#define EH_FRAME_POINTER_OFFSET 4

/* A program has about a dozen. */
#define MOST_SEGMENTS 128

struct segment {
	uint64_t type, flags, offset, address, file_bytes, bytes;
};

struct section_header {
	uint64_t name, type, link;
	struct elf_section contents;
};

/* Writable, since libelf may convert what it is given in place. */
bool elf_image_map(struct elf_image *image, int fd)
{
	struct stat status;
	const char *bytes = MAP_FAILED;

	*image = (struct elf_image){ 0 };
	if (fstat(fd, &status) == 0 && status.st_size > EI_NIDENT && status.st_size <= SSIZE_MAX)
		bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (bytes == MAP_FAILED)
		return false;
	*image =
		(struct elf_image){ { bytes, (size_t)status.st_size },
				    bytes[EI_CLASS] == ELFCLASS64,
				    (bytes[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN) };
	if (!text_starts_with(image->bytes, ELFMAG))
		elf_image_unmap(image);
	return image->bytes.length;
}

void elf_image_unmap(struct elf_image *image)
{
	if (image->bytes.length)
		munmap((void *)image->bytes.bytes, image->bytes.length);
	*image = (struct elf_image){ 0 };
}

static struct text part(struct text bytes, uint64_t offset, uint64_t size)
{
	if (offset >= bytes.length || size > bytes.length - offset)
		return TEXT("");
	return (struct text){ bytes.bytes + offset, (size_t)size };
}

uint64_t elf_image_number(const struct elf_image *image, struct text bytes, uint64_t offset,
			  size_t size)
{
	bool big = image->swapped != (BYTE_ORDER == BIG_ENDIAN);
	uint64_t number = 0;

	bytes = part(bytes, offset, size);
	for (size_t i = 0; i < bytes.length; i++)
		number = number << 8 | (unsigned char)bytes.bytes[big ? i : size - 1 - i];
	return number;
}

static bool read_segment(const struct elf_image *image, uint64_t index, struct segment *segment)
{
	uint64_t at =
		ELF_FIELD(image, Ehdr, 0, e_phoff) + index * ELF_FIELD(image, Ehdr, 0, e_phentsize);

	*segment = (struct segment){
		ELF_FIELD(image, Phdr, at, p_type),   ELF_FIELD(image, Phdr, at, p_flags),
		ELF_FIELD(image, Phdr, at, p_offset), ELF_FIELD(image, Phdr, at, p_vaddr),
		ELF_FIELD(image, Phdr, at, p_filesz), ELF_FIELD(image, Phdr, at, p_memsz),
	};
	return index < MIN(ELF_FIELD(image, Ehdr, 0, e_phnum), MOST_SEGMENTS);
}

static bool is_code(const struct segment *segment)
{
	return segment->type == PT_LOAD && segment->flags & PF_X;
}

static struct section_header read_section(const struct elf_image *image, uint64_t index)
{
	uint64_t at =
		ELF_FIELD(image, Ehdr, 0, e_shoff) + index * ELF_FIELD(image, Ehdr, 0, e_shentsize);
	uint64_t type = ELF_FIELD(image, Shdr, at, sh_type);

	return (struct section_header){
		ELF_FIELD(image, Shdr, at, sh_name),
		type,
		ELF_FIELD(image, Shdr, at, sh_link),
		{ part(image->bytes, ELF_FIELD(image, Shdr, at, sh_offset),
		       type == SHT_NOBITS ? 0 : ELF_FIELD(image, Shdr, at, sh_size)),
		  ELF_FIELD(image, Shdr, at, sh_addr) },
	};
}

/* A count that is too large for the file's header stands in the first section's. */
static uint64_t section_count(const struct elf_image *image)
{
	uint64_t at = ELF_FIELD(image, Ehdr, 0, e_shoff);
	uint64_t count = ELF_FIELD(image, Ehdr, 0, e_shnum) ?: ELF_FIELD(image, Shdr, at, sh_size);

	return at ? MIN(count, image->bytes.length / sizeof(Elf32_Shdr)) : 0;
}

struct elf_section elf_image_section(const struct elf_image *image, const char *name)
{
	struct text names =
		read_section(image, ELF_FIELD(image, Ehdr, 0, e_shstrndx)).contents.bytes;
	const struct text wanted = { name, strlen(name) + 1 };

	for (uint64_t i = 0, count = section_count(image); i < count; i++) {
		const struct section_header section = read_section(image, i);

		if (text_equal(part(names, section.name, wanted.length), wanted))
			return section.contents;
	}
	return (struct elf_section){ TEXT(""), 0 };
}

struct elf_section elf_image_eh_frame(const struct elf_image *image)
{
	struct elf_section found = elf_image_section(image, ".eh_frame");
	struct segment segment;

	for (uint64_t i = 0; !found.bytes.length && read_segment(image, i, &segment); i++) {
		struct text header = part(image->bytes, segment.offset, segment.file_bytes);
		uint64_t distance =
			EH_FRAME_POINTER_OFFSET +
			(uint64_t)(int32_t)elf_image_number(image, header, EH_FRAME_POINTER_OFFSET,
							    sizeof(int32_t));

		if (segment.type == PT_GNU_EH_FRAME && text_starts_with(header, USUAL_EH_FRAME_HDR))
			found = (struct elf_section){ part(image->bytes, segment.offset + distance,
							   image->bytes.length - segment.offset -
								   distance),
						      segment.address + distance };
	}
	return found;
}

/* Modules have no segments, and those of a debug file may lead nowhere. */
struct build_id elf_image_gnu_id(const struct elf_image *image)
{
	struct build_id id = build_id_of_notes(elf_image_section(image, ".note.gnu.build-id").bytes,
					       image->swapped);
	struct segment segment;

	for (uint64_t i = 0; !id.string[0] && read_segment(image, i, &segment); i++)
		if (segment.type == PT_NOTE)
			id = build_id_of_notes(
				part(image->bytes, segment.offset, segment.file_bytes),
				image->swapped);
	return id;
}

/* Profiles hold these sums, so this must never change, nor depend on a library that is optional. */
static uint64_t add_to_sum(uint64_t sum, struct text bytes)
{
	for (size_t i = 0; i < bytes.length; i += sizeof(sum)) {
		uint64_t word = 0;

		memcpy(&word, bytes.bytes + i, MIN(sizeof(word), bytes.length - i));
		sum = (sum ^ le64toh(word)) * 0x9e3779b97f4a7c15;
		sum ^= sum >> 32;
	}
	return sum;
}

/* Of what is loaded, less the header, which stripping changes; or of the whole file. */
static struct build_id checksum(const struct elf_image *image, bool whole)
{
	uint64_t sum = whole ? add_to_sum(1, image->bytes) : 1;
	struct segment segment;
	struct build_id id;

	for (uint64_t i = 0; !whole && read_segment(image, i, &segment); i++) {
		uint64_t skipped = segment.offset ? 0 : sizeof(Elf64_Ehdr);

		if (segment.type == PT_LOAD)
			sum = add_to_sum(sum, part(image->bytes, segment.offset + skipped,
						   segment.file_bytes - skipped));
	}
	snprintf(id.string, sizeof(id.string), CHECKSUM_PREFIX "%016" PRIx64, sum);
	return id;
}

/* Two builds may have the same code, and differ in their names or their lines. */
struct build_id elf_image_id(const struct elf_image *image)
{
	const struct build_id id = elf_image_gnu_id(image);

	return id.string[0] ? id :
			      checksum(image, elf_image_section(image, ".symtab").bytes.length);
}

bool elf_image_is(const struct elf_image *image, const struct build_id *id)
{
	const struct build_id own = elf_image_id(image);

	return build_id_equal(&own, id) ||
	       (text_starts_with(text_of(id->string), CHECKSUM_PREFIX) &&
		!strcmp(checksum(image, false).string, id->string));
}

struct code_range elf_image_code(const struct elf_image *image)
{
	struct segment segment;

	for (uint64_t i = 0; read_segment(image, i, &segment); i++)
		if (is_code(&segment))
			return (struct code_range){ (int64_t)segment.offset,
						    (int64_t)segment.bytes };
	return (struct code_range){ -1, -1 };
}

/* Between an offset in the file and the address of that byte, if it is code. */
static bool translate(const struct elf_image *image, bool to_address, uint64_t from, uint64_t *to)
{
	struct segment segment;

	for (uint64_t i = 0; read_segment(image, i, &segment); i++) {
		uint64_t within = from - (to_address ? segment.offset : segment.address);

		*to = within + (to_address ? segment.address : segment.offset);
		if (is_code(&segment) && within < segment.file_bytes)
			return true;
	}
	return false;
}

bool elf_image_address(const struct elf_image *image, uint64_t offset, uint64_t *address)
{
	return translate(image, true, offset, address);
}

bool elf_image_offset(const struct elf_image *image, uint64_t address, uint64_t *offset)
{
	return translate(image, false, address, offset);
}

/* The range is a segment as the program's header gave it, or as it was mapped, in whole pages. */
bool elf_image_debug_address(const struct elf_image *image, struct code_range code, uint64_t offset,
			     uint64_t *address)
{
	static const uint64_t pages[] = { 1, 4096, 16384, 65536 };
	struct segment segment;

	offset -= (uint64_t)code.offset;
	if (code.offset < 0 || code.bytes <= 0 || offset >= (uint64_t)code.bytes)
		return false;
	for (uint64_t i = 0; read_segment(image, i, &segment); i++) {
		for (size_t size = 0; is_code(&segment) && size < COUNT_OF(pages); size++) {
			uint64_t start = segment.address / pages[size] * pages[size];

			*address = start + offset;
			if (roundup(segment.address + segment.bytes, pages[size]) - start ==
			    (uint64_t)code.bytes)
				return true;
		}
	}
	return false;
}

bool elf_image_all_names(const struct elf_image *image, bool (*holds)(struct text names))
{
	for (uint64_t i = 0, count = section_count(image); i < count; i++) {
		const struct section_header section = read_section(image, i);

		if ((section.type == SHT_SYMTAB || section.type == SHT_DYNSYM) &&
		    !holds(read_section(image, section.link).contents.bytes))
			return false;
	}
	return true;
}

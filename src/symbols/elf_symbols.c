#include "symbols/elf_symbols.h"

#include <elf.h>
#include <stddef.h>

#include "sys/memory.h"

#define ENTRY_FIELD(image, entries, type, index, member)                                           \
	elf_image_number(image, entries, (index) * sizeof(type) + offsetof(type, member),          \
			 sizeof(((type *)0)->member))

#define SYMBOL_FIELD(table, index, member)                                                         \
	ENTRY_FIELD((table)->image, (table)->symbols, Elf64_Sym, index, member)

struct table {
	const struct elf_image *image;
	struct text symbols;
	struct text names;
	size_t count;
};

static struct table read_table(const struct elf_image *image, const char *symbols,
			       const char *names)
{
	struct table table = { image, elf_image_section(image, symbols).bytes,
			       .names = elf_image_section(image, names).bytes };

	table.count = image->wide ? table.symbols.length / sizeof(Elf64_Sym) : 0;
	return table;
}

static struct text name_at(const struct table *table, uint64_t index)
{
	uint64_t start = SYMBOL_FIELD(table, index, st_name);
	struct text rest;

	if (start >= table->names.length)
		return TEXT("");
	rest = text_from(table->names, (size_t)start);
	return text_cut(&rest, '\0');
}

static bool defines_function(const struct table *table, uint64_t index)
{
	return ELF64_ST_TYPE(SYMBOL_FIELD(table, index, st_info)) == STT_FUNC &&
	       SYMBOL_FIELD(table, index, st_shndx) != SHN_UNDEF;
}

/* Rust calls even its own functions through the GOT, whose slots are then relative. */
static struct elf_slot read_slot(const struct table *table, uint64_t info, uint64_t addend)
{
	struct elf_slot slot = { 0 };
	uint64_t offset;

	switch (ELF64_R_TYPE(info)) {
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
	case R_AARCH64_JUMP_SLOT:
	case R_AARCH64_GLOB_DAT:
		slot.symbol = name_at(table, ELF64_R_SYM(info));
		break;
	case R_X86_64_RELATIVE:
		if (elf_image_offset(table->image, addend, &offset))
			slot.offset = offset;
		break;
	default:
		break;
	}
	return slot;
}

static bool lies_in(const struct elf_image *image, const char *name, uint64_t address)
{
	const struct elf_section section = elf_image_section(image, name);

	return address - section.address < section.bytes.length;
}

struct elf_slot elf_symbols_slot(const struct elf_image *image, uint64_t address)
{
	static const char *const sections[] = { ".rela.plt", ".rela.dyn" };
	const struct table table = read_table(image, ".dynsym", ".dynstr");

	if (!lies_in(image, ".got", address) && !lies_in(image, ".got.plt", address))
		return (struct elf_slot){ 0 };
	for (size_t i = 0; table.count && i < COUNT_OF(sections); i++) {
		const struct text entries = elf_image_section(image, sections[i]).bytes;

		for (size_t at = 0; at < entries.length / sizeof(Elf64_Rela); at++)
			if (ENTRY_FIELD(image, entries, Elf64_Rela, at, r_offset) == address)
				return read_slot(
					&table, ENTRY_FIELD(image, entries, Elf64_Rela, at, r_info),
					ENTRY_FIELD(image, entries, Elf64_Rela, at, r_addend));
	}
	return (struct elf_slot){ 0 };
}

static uint64_t word_at(const struct table *table, struct text words, uint64_t index)
{
	return elf_image_number(table->image, words, index * sizeof(uint32_t), sizeof(uint32_t));
}

/*
 * Narrows the symbols to those that can have the name. .gnu.hash has a header, a filter of 64-bit
 * words, the first symbol of each bucket, and a word for each symbol that is odd at a bucket's end.
 */
static void narrow_by_hash(const struct table *table, struct text name, size_t *first, size_t *end)
{
	enum { BUCKET_COUNT, FIRST_HASHED, FILTER_WORDS, FILTER_SHIFT, HEADER_WORDS };
	const struct text words = elf_image_section(table->image, ".gnu.hash").bytes;
	const uint64_t bucket_count = word_at(table, words, BUCKET_COUNT);
	const uint64_t buckets = HEADER_WORDS + 2 * word_at(table, words, FILTER_WORDS);
	const uint64_t chains = buckets + bucket_count - word_at(table, words, FIRST_HASHED);
	uint32_t hash = 5381;
	size_t last;

	if (!bucket_count)
		return;
	for (size_t i = 0; i < name.length; i++)
		hash = hash * 33 + (unsigned char)name.bytes[i];
	last = *first = (size_t)word_at(table, words, buckets + hash % bucket_count);
	while (last && last < *end && !(word_at(table, words, chains + last) & 1))
		last++;
	if (last < *end)
		*end = last + 1;
}

/* Of several versions of a function, a program that is linked today gets the default. */
uint64_t elf_symbols_export(const struct elf_image *image, struct text name)
{
	const struct table table = read_table(image, ".dynsym", ".dynstr");
	const struct text versions = elf_image_section(image, ".gnu.version").bytes;
	const uint64_t not_default = 0x8000;
	size_t first = 0, end = table.count;
	uint64_t offset;

	narrow_by_hash(&table, name, &first, &end);
	for (size_t i = first; i < end; i++)
		if (defines_function(&table, i) && text_equal(name_at(&table, i), name) &&
		    !(elf_image_number(image, versions, i * sizeof(Elf64_Versym),
				       sizeof(Elf64_Versym)) &
		      not_default) &&
		    elf_image_offset(image, SYMBOL_FIELD(&table, i, st_value), &offset))
			return offset;
	return 0;
}

struct elf_function elf_symbols_function(const struct elf_image *image, uint64_t offset)
{
	struct table table = read_table(image, ".symtab", ".strtab");
	uint64_t address;

	if (!table.count)
		table = read_table(image, ".dynsym", ".dynstr");
	if (!elf_image_address(image, offset, &address))
		return (struct elf_function){ .name = TEXT("") };
	for (size_t i = 0; i < table.count; i++)
		if (SYMBOL_FIELD(&table, i, st_value) == address && defines_function(&table, i))
			return (struct elf_function){ name_at(&table, i),
						      SYMBOL_FIELD(&table, i, st_size) };
	return (struct elf_function){ .name = TEXT("") };
}

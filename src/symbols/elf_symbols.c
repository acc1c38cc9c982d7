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

struct text elf_symbols_import(const struct elf_image *image, uint64_t slot)
{
	static const char *const sections[] = { ".rela.plt", ".rela.dyn" };
	const struct table table = read_table(image, ".dynsym", ".dynstr");

	for (size_t i = 0; table.count && i < COUNT_OF(sections); i++) {
		const struct text entries = elf_image_section(image, sections[i]).bytes;

		for (size_t at = 0; at < entries.length / sizeof(Elf64_Rela); at++)
			if (ENTRY_FIELD(image, entries, Elf64_Rela, at, r_offset) == slot)
				return name_at(&table, ELF64_R_SYM(ENTRY_FIELD(image, entries,
									       Elf64_Rela, at, r_info)));
	}
	return TEXT("");
}

/* Of several versions of a function, a program that is linked today gets the default. */
uint64_t elf_symbols_export(const struct elf_image *image, struct text name)
{
	const struct table table = read_table(image, ".dynsym", ".dynstr");
	const struct text versions = elf_image_section(image, ".gnu.version").bytes;
	const uint64_t not_default = 0x8000;
	uint64_t offset;

	for (size_t i = 0; i < table.count; i++)
		if (defines_function(&table, i) && text_equal(name_at(&table, i), name) &&
		    !(elf_image_number(image, versions, i * sizeof(Elf64_Versym),
				       sizeof(Elf64_Versym)) &
		      not_default) &&
		    elf_image_offset(image, SYMBOL_FIELD(&table, i, st_value), &offset))
			return offset;
	return 0;
}

struct text elf_symbols_name(const struct elf_image *image, uint64_t offset)
{
	struct table table = read_table(image, ".symtab", ".strtab");
	uint64_t address;

	if (!table.count)
		table = read_table(image, ".dynsym", ".dynstr");
	if (!elf_image_address(image, offset, &address))
		return TEXT("");
	for (size_t i = 0; i < table.count; i++)
		if (SYMBOL_FIELD(&table, i, st_value) == address && defines_function(&table, i))
			return name_at(&table, i);
	return TEXT("");
}

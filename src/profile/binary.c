#include "profile/binary.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>

#ifdef HAVE_LIBIBERTY
/* Without this, libiberty.h declares a basename() that is at odds with the C library's. */
#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#endif

#include "profile/elf_files.h"

struct function {
	uint64_t start;
	uint64_t end;
	uint64_t max_end; /* the highest end among this one and those before it */
	const char *name;
	int binding;
};

struct binary {
	Elf *elf;
	Elf *debug; /* or NULL */
	Dwarf *dwarf;
	bool dwarf_tried;
	struct function *functions; /* by start; of aliases, the best name is the last */
	size_t function_count;
	size_t function_capacity;
};

static bool is_code(Elf *elf, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section;

	if (!symbol->st_size || symbol->st_shndx == SHN_UNDEF)
		return false;
	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC;

	/* Assembly that gives a size and no type. */
	return gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
	       section.sh_flags & SHF_EXECINSTR;
}

static void add_functions(struct binary *binary, Elf *elf, GElf_Word section_type)
{
	Elf_Scn *section = NULL;
	GElf_Ehdr file;

	if (!elf || !gelf_getehdr(elf, &file))
		return;
	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != section_type ||
		    !(data = elf_getdata(section, NULL)))
			continue;
		for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			/* On ARM, the lowest bit marks Thumb code. */
			uint64_t start = symbol.st_value &
					 (file.e_machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX);

			if (name && *name && is_code(elf, &symbol))
				*MEMORY_PUSH(binary->functions, binary->function_count,
					     binary->function_capacity) =
					(struct function){ start, start + symbol.st_size, 0, name,
							   GELF_ST_BIND(symbol.st_info) };
		}
	}
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Among aliases we choose as perf does, so that old and new profiles use the same name. */
static int by_start_then_preference(const void *first, const void *second)
{
	const struct function *a = first, *b = second;
	int order = a->start != b->start ? ORDER(a->start, b->start) : ORDER(b->end, a->end);

	if (!order)
		order = ORDER(a->binding != STB_WEAK, b->binding != STB_WEAK);
	if (!order)
		order = ORDER(a->binding == STB_GLOBAL, b->binding == STB_GLOBAL);
	if (!order)
		order = ORDER(strspn(b->name, "_"), strspn(a->name, "_"));
	if (!order)
		order = ORDER(strlen(a->name), strlen(b->name));
	return order ? order : strcmp(b->name, a->name);
}

struct binary *binary_open(const char *sysroot, const char *path, struct error *error)
{
	Elf *elf = elf_files_open(sysroot, path, error);
	struct binary *binary;
	uint64_t max_end = 0;

	if (!elf)
		return NULL;
	binary = memory_alloc(1, sizeof(*binary));
	binary->elf = elf;
	binary->debug = elf_files_open_debug(sysroot, path, elf);
	add_functions(binary, binary->debug, SHT_SYMTAB);
	if (!binary->function_count)
		add_functions(binary, elf, SHT_SYMTAB);

	/* A .symtab may have been stripped of all but a few. */
	add_functions(binary, elf, SHT_DYNSYM);
	if (binary->function_count)
		qsort(binary->functions, binary->function_count, sizeof(struct function),
		      by_start_then_preference);
	for (size_t i = 0; i < binary->function_count; i++) {
		if (binary->functions[i].end > max_end)
			max_end = binary->functions[i].end;
		binary->functions[i].max_end = max_end;
	}
	return binary;
}

/* Symbols have virtual addresses, which need not equal file offsets. */
static bool address_of(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

/* Without parameters, as perf prints it. */
static void append_demangled(struct buffer *out, const char *name)
{
	char *plain = NULL;

#ifdef HAVE_LIBIBERTY
	if (text_starts_with(text_of(name), "_Z") || text_starts_with(text_of(name), "_R"))
		plain = cplus_demangle(name, DMGL_AUTO);
#endif
	buffer_append(out, text_of(plain ? plain : name));
	free(plain);
}

void binary_function(struct binary *binary, uint64_t offset, struct buffer *out)
{
	size_t low = 0, high = binary->function_count;
	uint64_t address;

	if (!address_of(binary, offset, &address))
		return;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (binary->functions[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	/* Functions can nest: if the nearest ends before address, an earlier one may cover it. */
	while (low-- && binary->functions[low].max_end > address) {
		if (binary->functions[low].end > address) {
			append_demangled(out, binary->functions[low].name);
			return;
		}
	}
}

static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
	if (dwarf_addrdie(dwarf, address, unit))
		return true;

	/* clang leaves out .debug_aranges, which dwarf_addrdie() needs. */
	for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

void binary_line(struct binary *binary, uint64_t offset, struct buffer *out)
{
	Dwarf_Line *line;
	const char *file;
	uint64_t address;
	Dwarf_Die unit;
	int number;

	if (!binary->dwarf_tried) {
		binary->dwarf_tried = true;
		binary->dwarf = dwarf_begin_elf(binary->debug, DWARF_C_READ, NULL);
		if (!binary->dwarf)
			binary->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	}
	if (binary->dwarf && address_of(binary, offset, &address) &&
	    find_unit(binary->dwarf, address, &unit) && (line = dwarf_getsrc_die(&unit, address)) &&
	    dwarf_lineno(line, &number) == 0 && number > 0 &&
	    (file = dwarf_linesrc(line, NULL, NULL)))
		buffer_printf(out, "%s:%d", file, number);
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	dwarf_end(binary->dwarf);
	elf_end(binary->debug);
	elf_end(binary->elf);
	free(binary->functions);
	free(binary);
}

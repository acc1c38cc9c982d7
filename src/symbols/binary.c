#include "symbols/binary.h"

#include <dwarf.h>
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

#ifdef HAVE_LZMA
#include <lzma.h>
#endif

#include "sys/sorted.h"

/* Of MiniDebugInfo, unpacked. */
#define MINI_LIMIT_BYTES ((size_t)256 << 20)

/* The stack pointer, as DWARF numbers it. */
#define SP_X86_64 7
#define SP_I386 4

struct function {
	uint64_t start;
	uint64_t end;
	uint64_t max_end; /* the highest end among this one and those before it */
	const char *name;
	int binding;
};

struct binary {
	Elf *elf;   /* or NULL */
	Elf *debug; /* likewise */
	Elf *mini;
	char *mini_bytes;
	Dwarf_CFI *cfi;
	uint64_t stack_pointer; /* 0 where frame pointers cannot be told from the tables */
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

static Elf *open_elf(struct text bytes)
{
	elf_version(EV_CURRENT);
	return bytes.length ? elf_memory((char *)bytes.bytes, bytes.length) : NULL;
}

struct binary *binary_open(const struct elf_image *program)
{
	struct binary *binary = memory_alloc(1, sizeof(*binary));
	GElf_Ehdr header;

	binary->elf = open_elf(program->bytes);
	if (!gelf_getehdr(binary->elf, &header))
		return binary;
	binary->cfi = dwarf_getcfi_elf(binary->elf);
	binary->stack_pointer = header.e_machine == EM_X86_64 ? SP_X86_64 :
				header.e_machine == EM_386    ? SP_I386 :
								0;
	return binary;
}

/* .gnu_debugdata is an ELF file, packed by xz, with the symbols that .dynsym lacks. */
static void open_mini(struct binary *binary, struct text packed)
{
#ifdef HAVE_LZMA
	lzma_ret result = LZMA_BUF_ERROR;
	size_t length = 0;

	for (size_t room = 8 * packed.length;
	     room && room <= MINI_LIMIT_BYTES && result == LZMA_BUF_ERROR; room *= 2) {
		free(binary->mini_bytes);
		binary->mini_bytes = memory_alloc(1, room);
		length = 0;
		result = lzma_stream_buffer_decode(&(uint64_t){ MINI_LIMIT_BYTES }, 0, NULL,
						   (const uint8_t *)packed.bytes, &(size_t){ 0 },
						   packed.length, (uint8_t *)binary->mini_bytes,
						   &length, room);
	}
	if (result == LZMA_OK)
		binary->mini = open_elf((struct text){ binary->mini_bytes, length });
#else
	(void)binary, (void)packed;
#endif
}

void binary_read_symbols(struct binary *binary, const struct elf_image *program,
			 const struct elf_image *debug)
{
	uint64_t max_end = 0;

	binary->debug = open_elf(debug->bytes);
	add_functions(binary, binary->debug, SHT_SYMTAB);
	if (!binary->function_count) {
		open_mini(binary, elf_image_section(program, ".gnu_debugdata").bytes);
		add_functions(binary, binary->mini, SHT_SYMTAB);
		add_functions(binary, binary->elf, SHT_SYMTAB);
	}

	/* A .symtab may have been stripped of all but a few. */
	add_functions(binary, binary->elf, SHT_DYNSYM);
	if (binary->function_count)
		qsort(binary->functions, binary->function_count, sizeof(struct function),
		      by_start_then_preference);
	for (size_t i = 0; i < binary->function_count; i++) {
		if (binary->functions[i].end > max_end)
			max_end = binary->functions[i].end;
		binary->functions[i].max_end = max_end;
	}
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

void binary_function(struct binary *binary, uint64_t address, struct buffer *out)
{
	size_t low = sorted_count_up_to(binary->functions, binary->function_count,
					sizeof(struct function), address);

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

void binary_line(struct binary *binary, uint64_t address, bool whole_path, struct buffer *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Line *line;
	const char *file, *directory;
	Dwarf_Die unit;
	int number;

	if (!binary->dwarf_tried) {
		binary->dwarf_tried = true;
		binary->dwarf = dwarf_begin_elf(binary->debug, DWARF_C_READ, NULL);
		if (!binary->dwarf)
			binary->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	}
	if (!binary->dwarf || !find_unit(binary->dwarf, address, &unit) ||
	    !(line = dwarf_getsrc_die(&unit, address)) || dwarf_lineno(line, &number) != 0 ||
	    number <= 0 || !(file = dwarf_linesrc(line, NULL, NULL)))
		return;
	directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
	if (whole_path && *file != '/' && directory && *directory == '/')
		buffer_printf(out, "%s/", directory);
	buffer_printf(out, "%s:%d", file, number);
}

static bool is_outermost(Dwarf_Frame *frame)
{
	Dwarf_Op room[3], *steps;
	size_t count;

	/* That is how libdw says that the return address is undefined. */
	return dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room, &steps,
				    &count) == 0 &&
	       !count && steps == room;
}

/* The rules of the PLT and of a signal's return are expressions, which begin with a register. */
static bool counts_from_register(const Dwarf_Op *step, uint64_t number)
{
	return step->atom == DW_OP_bregx ? step->number == number :
					   step->atom == DW_OP_breg0 + number;
}

enum unwinding binary_unwinding(struct binary *binary, uint64_t address)
{
	enum unwinding unwinding = UNWINDING_POSSIBLE;
	Dwarf_Frame *frame;
	Dwarf_Op *steps;
	size_t count;

	if (!binary->cfi || dwarf_cfi_addrframe(binary->cfi, address, &frame) != 0)
		return UNWINDING_UNKNOWN;
	if (is_outermost(frame))
		unwinding = UNWINDING_ENDS;
	else if (binary->stack_pointer && dwarf_frame_cfa(frame, &steps, &count) == 0 && count)
		unwinding = counts_from_register(steps, binary->stack_pointer) ?
				    UNWINDING_BY_TABLE_ONLY :
				    UNWINDING_BY_FRAME_POINTER;
	free(frame);
	return unwinding;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	dwarf_end(binary->dwarf);
	dwarf_cfi_end(binary->cfi);
	elf_end(binary->mini);
	free(binary->mini_bytes);
	elf_end(binary->debug);
	elf_end(binary->elf);
	free(binary->functions);
	free(binary);
}

/*
 * The hot instructions of an annotated function; or, without a disassembly, its hot addresses.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "symbols/disassembly.h"
#include "ui/log.h"
#include "view/text/annotation.h"

/* Hot is at least this part of the function's total, or else the hottest that there is. */
#define HOT_PART 100

/* objdump is run once for each stretch of code that has the function's name. */
#define MOST_RANGES 16

struct listing {
	const struct annotation *annotation;
	uint64_t hot;
	struct table table;
};

static void add_row(struct listing *listing, uint64_t offset, struct share_of_code amounts,
		    struct text instruction)
{
	const struct annotation *annotation = listing->annotation;
	const struct source_line source = build_source(annotation->build, offset);

	annotation_add_cells(annotation, amounts, &listing->table);
	if (source.file.length)
		table_printf(&listing->table, "%.*s:%d", TEXT_ARGS(text_basename(source.file)),
			     source.number);
	else
		table_add(&listing->table, TEXT(""));
	table_printf(&listing->table, "0x%" PRIx64, offset);
	table_add(&listing->table, instruction);
}

static bool is_near_hot(const struct listing *listing, const struct share_of_code *amounts,
			size_t count, size_t index)
{
	for (size_t i = index - MIN(index, ANNOTATION_CONTEXT);
	     i < count && i <= index + ANNOTATION_CONTEXT; i++)
		if (amounts[i].total >= listing->hot)
			return true;
	return false;
}

/* shift is what the program's addresses are above its offsets. */
static void add_instructions(struct listing *listing, const struct disassembly *code,
			     uint64_t shift, const struct annotated_address *address,
			     const struct annotated_address *end)
{
	struct share_of_code *amounts = memory_alloc(code->count, sizeof(*amounts));
	bool skipped = true;

	for (size_t i = 0; address < end; address++) {
		while (i + 1 < code->count &&
		       code->instructions[i + 1].address <= address->offset + shift)
			i++;
		share_of_code_add(&amounts[i], address->amounts);
	}
	for (size_t i = 0; i < code->count; i++) {
		const bool shown = is_near_hot(listing, amounts, code->count, i);

		if (shown && skipped && listing->table.cell_count > listing->table.column_count)
			annotation_add_gap(&listing->table);
		if (shown)
			add_row(listing, code->instructions[i].address - shift, amounts[i],
				code->instructions[i].text);
		skipped = !shown;
	}
	free(amounts);
}

/* Adds the stretch of code that holds *address, and moves that past it. */
static int add_range(struct listing *listing, const char *objdump,
		     const struct annotated_address **address, struct error *error)
{
	const struct annotation *annotation = listing->annotation;
	const struct annotated_address *first = *address, *end = first;
	const struct code_range *range =
		function_ranges_find(build_functions(annotation->build), first->offset);
	struct disassembly code = { 0 };
	uint64_t start;
	int result;

	if (!range || !elf_image_address(&annotation->program, (uint64_t)range->offset, &start))
		return error_set(error, "%s has no unwind table that tells where the function lies",
				 annotation->build->path);
	while (end < annotation->addresses + annotation->count &&
	       end->offset - (uint64_t)range->offset < (uint64_t)range->bytes)
		end++;
	result = disassembly_read(&code, objdump, annotation->program_fd, start,
				  start + (uint64_t)range->bytes, error);
	if (result == 0) {
		add_instructions(listing, &code, start - (uint64_t)range->offset, first, end);
		*address = end;
	} else {
		error_advise(error,
			     "install binutils, or name the target's objdump with --objdump");
	}
	disassembly_free(&code);
	return result;
}

void instruction_listing_print(const struct annotation *annotation, const char *objdump, FILE *out)
{
	static const struct table_column columns[] = { ANNOTATION_COLUMNS,
						       { "LINE", .elastic = true },
						       { "ADDRESS", .right = true },
						       { "INSTRUCTION", .elastic = true } };
	const struct annotated_address *address = annotation->addresses;
	const struct annotated_address *end = address + annotation->count;
	struct listing listing = { .annotation = annotation, .hot = 1 };
	struct error error;

	for (size_t i = 0; i < annotation->count; i++)
		listing.hot = MAX(listing.hot, address[i].amounts.total);
	listing.hot = MIN(listing.hot, MAX(annotation->total / HOT_PART, 1));
	table_init(&listing.table, columns, COUNT_OF(columns));
	for (int i = 0; annotation->program_fd >= 0 && address < end && i < MOST_RANGES; i++) {
		if (add_range(&listing, objdump, &address, &error) < 0) {
			log_warning("no instructions are shown: %s", error.message);
			break;
		}
	}
	for (; address < end; address++)
		if (address->amounts.total >= listing.hot)
			add_row(&listing, address->offset, address->amounts, TEXT(""));
	fputc('\n', out);
	table_finish(&listing.table, out);
}

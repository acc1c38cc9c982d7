/*
 * The view "annotate": where in one function its time goes, by source line and by instruction.
 */
#include <stdlib.h>

#include "profile/fold.h"
#include "profile/frame.h"
#include "symbols/symbols.h"
#include "sys/files.h"
#include "sys/sorted.h"
#include "tally/ranking.h"
#include "ui/display.h"
#include "ui/log.h"
#include "view/function_option.h"
#include "view/text/annotation.h"
#include "view/view.h"

#define MOST_ADDRESSES 500000
#define MOST_BUILDS_SHOWN 8

static struct {
	char *function, *source_dir, *objdump;
	int by_weight;
} settings;

static const struct poptOption options[] = {
	FUNCTION_OPTION(&settings.function),
	{ "source-dir", 0, POPT_ARG_STRING, &settings.source_dir, 0,
	  "look for the source under DIR first", "DIR" },
	{ "objdump", 0, POPT_ARG_STRING, &settings.objdump, 0, "the objdump to run (objdump)",
	  "PATH" },
	WEIGHT_OPTION(&settings.by_weight),
	POPT_TABLEEND,
};

/* The function in one build. */
struct copy {
	struct totals totals; /* first, for ranking */
	struct build *build;
	bool in_kernel;
	struct hashmap addresses; /* by offset, to struct share_of_code */
};

struct reading {
	struct function_name function;
	struct meter meter;
	struct symbols symbols; /* the reader's own builds do not outlast it */
	struct hashmap copies;	/* by their build here */
	size_t address_count;
	struct buffer name;
};

static struct copy *copy_of(struct reading *reading, const struct frame *frame)
{
	const struct build *told = frame->build;
	struct pathname_room room;
	const struct text path = frame_pathname(frame, &room);
	struct build *build =
		told && !told->unchecked ?
			symbols_build(&reading->symbols, path, &told->id, told->problem) :
			symbols_unchecked_build(&reading->symbols, path);
	const uintptr_t key = (uintptr_t)build;
	struct copy *copy = hashmap_entry(&reading->copies, HASHMAP_KEY(key));

	if (told)
		build->code = told->code;
	copy->build = build;
	copy->in_kernel = frame->kind != FRAME_USER;
	copy->addresses.value_size = sizeof(struct share_of_code);
	return copy;
}

/* Its innermost call, so that a recursion counts once; or NULL. */
static const struct frame *find_frame(struct reading *reading, const struct sample *sample)
{
	for (size_t i = 0; i < sample->depth; i++) {
		struct text names;

		reading->name.length = 0;
		fold_frame(&reading->name, sample, &sample->frames[i], FOLD_LABELS);
		names = buffer_text(&reading->name);
		if (text_skip(&names, ";") &&
		    function_name_is(&reading->function, text_cut(&names, ';')))
			return &sample->frames[i];
	}
	return NULL;
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct reading *reading = state;
	const struct frame *frame = find_frame(reading, sample);
	uint64_t amount, offset;
	struct copy *copy;

	if (meter_add(&reading->meter, sample, &amount, error) < 0)
		return -1;
	if (!frame)
		return 0;
	if (sample->folded)
		return error_set(error, "folded stacks have no addresses to annotate; %s",
				 "give the perf.data or the profile that they came from");
	offset = sample_instruction(sample, frame);
	copy = copy_of(reading, frame);
	copy->totals.weight += amount;
	reading->address_count -= copy->addresses.count;
	share_of_code_add(hashmap_entry(&copy->addresses, HASHMAP_KEY(offset)),
			  (struct share_of_code){ offset == frame->address ? amount : 0, amount });
	reading->address_count += copy->addresses.count;
	if (reading->address_count > MOST_ADDRESSES || symbols_are_large(&reading->symbols))
		return error_set(error,
				 "%s has too many addresses or builds; choose with --session",
				 settings.function);
	return 0;
}

static void print_heading(const struct annotation *annotation, FILE *out)
{
	const struct meter *meter = annotation->meter;
	struct buffer words = { 0 }, safe = { 0 };

	buffer_printf(&words, "%s in %s: %s%s%s, %.1f%% of all", annotation->function,
		      *annotation->build->path ? annotation->build->path : "an unknown file",
		      meter_format(meter, annotation->total).string,
		      meter_is_time(meter) ? "" : " ", meter_is_time(meter) ? "" : meter->unit,
		      100 * (double)annotation->total / (double)MAX(meter->total, 1));
	display_append(&safe, buffer_text(&words));
	fprintf(out, "%s%s%s\n", terminal_style(fileno(out), STYLE_BOLD), buffer_string(&safe),
		terminal_style(fileno(out), STYLE_PLAIN));
	buffer_free(&words);
	buffer_free(&safe);
}

/* Returns whether its code lies in a file, which may have source lines even if it is not at hand.
 */
static bool open_program(struct annotation *annotation, bool in_kernel)
{
	const struct build *build = annotation->build;

	if (in_kernel || *build->path != '/' ||
	    frame_is_jit(&(struct frame){ .path = text_of(build->path) })) {
		log_warning("only addresses are shown: %s",
			    in_kernel ? "the kernel's code is not annotated" :
					"this code lies in no program or library");
		return false;
	}
	annotation->program_fd = build_open(build, &annotation->program);
	if (annotation->program_fd < 0)
		log_warning(
			"no instructions are shown: the build of %s that ran is not at hand; %s",
			build->path, "give it with --sysroot or --debug-dir");
	else if (build->unchecked)
		log_warning("%s may be another build than the one that ran: %s", build->path,
			    "the input has no build id to check");
	return true;
}

static void print_copy(const struct reading *reading, const struct copy *copy, FILE *out)
{
	struct annotation annotation = {
		settings.function,
		&reading->meter,
		copy->build,
		.program_fd = -1,
		.addresses = memory_alloc(copy->addresses.count, sizeof(struct annotated_address)),
		.count = copy->addresses.count,
		.total = copy->totals.weight,
	};

	for (size_t i = 0; i < annotation.count; i++) {
		memcpy(&annotation.addresses[i].offset, hashmap_key(&copy->addresses, i).bytes,
		       sizeof(uint64_t));
		annotation.addresses[i].amounts =
			*(struct share_of_code *)hashmap_value(&copy->addresses, i);
	}
	qsort(annotation.addresses, annotation.count, sizeof(*annotation.addresses), sorted_order);
	print_heading(&annotation, out);
	if (open_program(&annotation, copy->in_kernel))
		source_listing_print(&annotation, settings.source_dir, out);
	instruction_listing_print(&annotation, settings.objdump, out);
	elf_image_unmap(&annotation.program);
	file_close(&annotation.program_fd);
	free(annotation.addresses);
}

static void print(const struct reading *reading, FILE *out)
{
	const size_t count = reading->copies.count;
	uint32_t *order = ranking_sort(&reading->copies, ranking_by_weight, NULL);

	for (size_t i = 0; i < MIN(count, MOST_BUILDS_SHOWN); i++) {
		fputs(i ? "\n" : "", out);
		print_copy(reading, hashmap_value(&reading->copies, order[i]), out);
	}
	if (count > MOST_BUILDS_SHOWN)
		log_warning("%zu more builds have this function; choose with --session or --comm",
			    count - MOST_BUILDS_SHOWN);
	free(order);
}

static int show(struct view_context *context, struct error *error)
{
	struct reading reading = {
		.meter = { .by_weight = settings.by_weight, .by_time = !settings.by_weight },
		.symbols.places = context->input.places,
		.copies = HASHMAP_OF(struct copy),
	};
	int result;

	if (function_option_require(settings.function, error) < 0 ||
	    symbols_require("report annotate", error) < 0)
		return -1;
	function_name_init(&reading.function, settings.function);
	context->input.all_builds = true;
	result = view_read(context, add_sample, &reading, error);
	if (!result)
		result = function_option_check_found(&reading.function, error);
	if (!result)
		print(&reading, context->out);
	for (size_t i = 0; i < reading.copies.count; i++)
		hashmap_free(&((struct copy *)hashmap_value(&reading.copies, i))->addresses);
	hashmap_free(&reading.copies);
	symbols_free(&reading.symbols);
	function_name_free(&reading.function);
	buffer_free(&reading.name);
	return result;
}

const struct view view_annotate = {
	.name = "annotate",
	.summary = "a function's source lines and hot instructions, with their shares",
	.options = options,
	.show = show,
};

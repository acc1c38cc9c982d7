#include "perf/names/kernel.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "profile/frame.h"
#include "sys/files.h"

#define KERNEL_MAPPING "[kernel.kallsyms]"
#define MODULES_LIMIT_BYTES ((size_t)1 << 20)
#define NOTES_BYTES 1024

/* An older perf lets the mapping of the image run on over the modules. */
#define LARGEST_IMAGE_BYTES ((uint64_t)256 << 20)

struct kernel_part {
	const struct recorded_mapping *mapping; /* NULL for an image that has none */
	struct build *build;			/* NULL until a frame lies in it */
	bool trusted;
};

static struct text module_name(struct text pathname)
{
	text_skip(&pathname, "[");
	return text_cut(&pathname, ']');
}

static struct build_id running_id(struct text module)
{
	char notes[NOTES_BYTES];

	return build_id_of_notes(module.length ?
					 file_peek(notes, sizeof(notes),
						   "/sys/module/%.*s/notes/.note.gnu.build-id",
						   TEXT_ARGS(module)) :
					 file_peek(notes, sizeof(notes), "/sys/kernel/notes"),
				 false);
}

static void list_parts(struct kernel_check *check)
{
	MEMORY_PUSH(check->parts, check->part_count, check->part_capacity);
	for (size_t i = 0; i < check->facts->mapping_count; i++) {
		const struct recorded_mapping *mapping = &check->facts->mappings[i];

		if (mapping->of_kernel && text_starts_with(mapping->path, KERNEL_MAPPING))
			check->parts[0].mapping = mapping;
		else if (mapping->of_kernel && frame_kind_of(mapping->path, 0) == FRAME_MODULE)
			MEMORY_PUSH(check->parts, check->part_count, check->part_capacity)
				->mapping = mapping;
	}
}

/* After a reboot it is the same build, if its image is older than the recording. */
static bool is_running_kernel(const struct recording_facts *facts)
{
	char path[sizeof(struct utsname)];
	struct utsname machine;
	struct stat image;

	uname(&machine);
	snprintf(path, sizeof(path), "/boot/vmlinuz-%s", machine.release);
	return facts->same_boot ||
	       (facts->same_host && text_is(facts->release, machine.release) &&
		stat(path, &image) == 0 && recording_time_ns(facts, image.st_ctim) < 0);
}

/* Left to find them itself, perf 7 takes the running kernel's. */
static char *find_symbols_option(const struct build_id *id)
{
	static const char *const files[][2] = { { "elf", "--vmlinux" },
						{ "kallsyms", "--kallsyms" } };
	char *option = NULL;

	for (size_t i = 0; !option && i < COUNT_OF(files); i++) {
		char *path = memory_format("%s/.debug/.build-id/%.2s/%s/%s", getenv("HOME") ?: "",
					   id->string, id->string + 2, files[i][0]);

		if (access(path, R_OK) == 0)
			option = memory_format("%s=%s", files[i][1], path);
		free(path);
	}
	return option;
}

void kernel_check_begin(struct kernel_check *check)
{
	const struct build_id running = running_id(TEXT(""));
	const struct recorded_mapping *mapping;

	list_parts(check);
	mapping = check->parts[0].mapping;
	check->id = mapping && mapping->id.string[0] ?
			    mapping->id :
			    recording_listed_id(check->facts, TEXT(KERNEL_MAPPING));
	check->from_cache = check->id.string[0] && !build_id_equal(&check->id, &running);
	if (check->from_cache)
		check->symbols_option = find_symbols_option(&check->id);
	check->trusted = check->from_cache ? check->symbols_option != NULL :
					     check->id.string[0] || is_running_kernel(check->facts);
	if (check->trusted && !check->from_cache)
		check->id = running;
}

/* A line is "NAME SIZE USES USERS STATE ADDRESS [TAINTS]". */
static bool is_loaded_at(struct kernel_check *check, struct text module, uint64_t start)
{
	struct error ignored;

	if (!check->loaded.bytes)
		file_load("/proc/modules", MODULES_LIMIT_BYTES, &check->loaded, &ignored);
	for (struct text rest = buffer_text(&check->loaded); rest.length;) {
		struct text line = text_cut(&rest, '\n'), word = text_word(&line);
		uint64_t address;

		if (!text_equal(word, module))
			continue;
		while (line.length && !text_skip(&word, "0x"))
			word = text_word(&line);
		text_skip(&word, "0x");
		return text_to_hex(word, &address) && address == start;
	}
	return false;
}

/* Without an id, perf may read the module's file, which an upgrade may have replaced. */
static struct build_id id_that_perf_uses(const struct recording_facts *facts,
					 const struct recorded_mapping *mapping)
{
	struct build_id id =
		mapping->id.string[0] ? mapping->id : recording_listed_id(facts, mapping->path);
	struct elf_image image;
	int fd = id.string[0] || !facts->same_boot ?
			 -1 :
			 elf_files_open(NULL, mapping->path.bytes, &image);

	if (fd >= 0) {
		id = elf_image_gnu_id(&image);
		elf_image_unmap(&image);
	}
	file_close(&fd);
	return id;
}

static void check_module(struct kernel_check *check, struct kernel_part *part)
{
	const struct recorded_mapping *mapping = part->mapping;
	struct pathname_room room;
	const struct text pathname =
		frame_pathname(&(struct frame){ mapping->path, .kind = FRAME_MODULE }, &room);
	const struct build_id running = running_id(module_name(pathname));
	enum build_problem problem = check->facts->same_boot ? BUILD_REPLACED : BUILD_FOREIGN;
	struct build_id id = id_that_perf_uses(check->facts, mapping);

	if (check->from_cache) {
		part->trusted = id.string[0];
	} else {
		part->trusted =
			check->trusted &&
			is_loaded_at(check, module_name(pathname), mapping->head.start) &&
			(id.string[0] ? build_id_equal(&id, &running) : check->facts->same_boot);
		id = part->trusted ? running : (struct build_id){ "" };
		problem = part->trusted ? BUILD_FINE : problem;
	}
	part->build = symbols_build(check->symbols, pathname, &id, problem);
}

static void check_image(struct kernel_check *check, struct kernel_part *part)
{
	part->trusted = check->trusted;
	part->build =
		symbols_build(check->symbols, TEXT(KERNEL_PATHNAME), &check->id,
			      check->from_cache || !check->trusted ? BUILD_FOREIGN : BUILD_FINE);
}

static bool holds(const struct kernel_part *part, uint64_t address)
{
	return part->mapping && address - part->mapping->head.start < part->mapping->head.length;
}

/*
 * By its address: where perf reads /proc/kcore, it gives modules the path of the image.
 * Since Linux 6.4 a module's size includes data that lies elsewhere, so its mapping can cover the
 * start of the next module.
 */
static struct kernel_part *part_of(const struct kernel_check *check, uint64_t address)
{
	struct kernel_part *nearest = NULL;

	if (holds(check->parts, address) &&
	    check->parts[0].mapping->head.length < LARGEST_IMAGE_BYTES)
		return check->parts;
	for (struct kernel_part *part = check->parts + 1; part < check->parts + check->part_count;
	     part++)
		if (holds(part, address) &&
		    (!nearest || part->mapping->head.start > nearest->mapping->head.start))
			nearest = part;
	return nearest ?: check->parts;
}

void kernel_check_frame(struct kernel_check *check, struct frame *frame)
{
	struct kernel_part *part = part_of(check, frame->address);
	bool in_image = part == check->parts;

	if (!part->build)
		(in_image ? check_image : check_module)(check, part);
	frame->build = part->build;

	/* After a reboot, what lies outside everything that was recorded may be any module. */
	if (!part->trusted ||
	    (!check->facts->same_boot && !check->from_cache && frame->kind == FRAME_KERNEL &&
	     part->mapping && !holds(part, frame->address)))
		frame->name = TEXT("");
	frame->build->lacks_names |= !frame->name.length;
}

void kernel_check_free(struct kernel_check *check)
{
	buffer_free(&check->loaded);
	free(check->symbols_option);
	free(check->parts);
}

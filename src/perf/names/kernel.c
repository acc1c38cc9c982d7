#include "perf/names/kernel.h"

#include <sys/utsname.h>

#include "profile/frame.h"
#include "sys/files.h"

#define KERNEL_MAPPING "[kernel.kallsyms]"
#define MODULES_LIMIT_BYTES ((size_t)1 << 20)
#define NOTES_BYTES 1024

struct part {
	struct build *build; /* NULL for what perf knows from the recording itself, such as BPF */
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

static const struct recorded_mapping *find_mapping(const struct recording_facts *facts,
						   struct text pathname)
{
	for (size_t i = 0; i < facts->mapping_count; i++) {
		const struct recorded_mapping *mapping = &facts->mappings[i];
		const struct frame frame = { mapping->path,
					     .kind = frame_kind_of(mapping->path, 0) };
		struct pathname_room room;

		if (mapping->of_kernel && text_equal(frame_pathname(&frame, &room), pathname))
			return mapping;
	}
	return NULL;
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

void kernel_check_begin(struct kernel_check *check)
{
	const struct recorded_mapping *mapping = find_mapping(check->facts, TEXT(KERNEL_PATHNAME));
	const struct build_id running = running_id(TEXT(""));

	check->parts = HASHMAP_OF(struct part);
	check->id = mapping && mapping->id.string[0] ?
			    mapping->id :
			    recording_listed_id(check->facts, TEXT(KERNEL_MAPPING));
	check->from_cache = check->id.string[0] && !build_id_equal(&check->id, &running);
	check->trusted = check->id.string[0] || is_running_kernel(check->facts);
	if (check->trusted && !check->from_cache)
		check->id = running;
}

/* A line is "NAME SIZE USES USERS STATE ADDRESS [TAINTS]". */
static bool is_loaded_at(struct kernel_check *check, struct text module, uint64_t start)
{
	struct error ignored;

	if (!check->modules.bytes)
		file_load("/proc/modules", MODULES_LIMIT_BYTES, &check->modules, &ignored);
	for (struct text rest = buffer_text(&check->modules); rest.length;) {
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

static struct part check_module(struct kernel_check *check, struct text pathname)
{
	const struct recorded_mapping *mapping = find_mapping(check->facts, pathname);
	enum build_problem problem = check->facts->same_boot ? BUILD_REPLACED : BUILD_FOREIGN;
	struct build_id id, running;
	bool trusted;

	if (!mapping)
		return (struct part){ NULL, check->trusted };
	id = id_that_perf_uses(check->facts, mapping);
	running = running_id(module_name(pathname));
	if (check->from_cache) {
		trusted = id.string[0];
	} else {
		trusted = check->trusted &&
			  is_loaded_at(check, module_name(pathname), mapping->head.start) &&
			  (id.string[0] ? build_id_equal(&id, &running) : check->facts->same_boot);
		id = trusted ? running : (struct build_id){ "" };
		problem = trusted ? BUILD_FINE : problem;
	}
	return (struct part){ symbols_build(check->symbols, pathname, &id, problem), trusted };
}

static struct part check_part(struct kernel_check *check, const struct frame *frame)
{
	bool foreign = check->from_cache || !check->trusted;
	struct pathname_room room;

	if (frame->kind == FRAME_MODULE)
		return check_module(check, frame_pathname(frame, &room));
	return (struct part){ symbols_build(check->symbols, TEXT(KERNEL_PATHNAME), &check->id,
					    foreign ? BUILD_FOREIGN : BUILD_FINE),
			      check->trusted };
}

void kernel_check_frame(struct kernel_check *check, struct frame *frame)
{
	size_t known = check->parts.count;
	struct part *part = hashmap_entry(&check->parts, frame->path);

	if (check->parts.count > known)
		*part = check_part(check, frame);
	frame->build = part->build;
	if (!part->trusted)
		frame->name = TEXT("");
	if (!frame->name.length && frame->build)
		frame->build->lacks_names = true;
}

void kernel_check_free(struct kernel_check *check)
{
	buffer_free(&check->modules);
	hashmap_free(&check->parts);
}

#include "profile/frame.h"

#include <inttypes.h>

#include "sys/memory.h"

/* Of a build id, in a label. */
#define LABEL_DIGITS 8

/* Every 64-bit kernel lives in the upper half, except on s390. */
#define KERNEL_HALF (UINT64_C(1) << 63)

/* What the kernel puts in brackets in /proc/PID/maps; anything else in brackets is a module. */
static const char *const user_areas[] = {
	"[vdso", "[vsyscall]", "[stack",    "[heap]",	"[anon",
	"[vvar", "[vectors]",  "[sigpage]", "[uprobes", "[JIT]",
};

static const char *const module_suffixes[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz", ".ko.debug" };

struct frame *frame_array_reserve(struct frame_array *array, size_t count)
{
	count = count < SAMPLE_DEPTH_LIMIT ? count : SAMPLE_DEPTH_LIMIT;
	array->frames =
		memory_reserve(array->frames, &array->capacity, count, sizeof(struct frame));
	return array->frames + count;
}

/* The length of the suffix that makes path a module's file, or 0. */
static size_t module_suffix_length(struct text path)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < COUNT_OF(module_suffixes); i++)
		if (text_ends_with(path, module_suffixes[i]))
			return strlen(module_suffixes[i]);
	return 0;
}

/* vmlinux, vmlinux-6.1.0-18-amd64, vmlinux.debug; but not a program named vmlinux-to-elf. */
static bool is_kernel_image(struct text name)
{
	if (!text_skip(&name, "vmlinux") && !text_skip(&name, "vmlinuz"))
		return false;
	return !name.length || text_is(name, ".debug") ||
	       (name.length > 1 && strchr("-._", name.bytes[0]) && name.bytes[1] >= '0' &&
		name.bytes[1] <= '9');
}

enum frame_kind frame_kind_of(struct text path, uint64_t address)
{
	if (!path.length)
		return address >= KERNEL_HALF ? FRAME_KERNEL : FRAME_USER;
	if (text_starts_with(path, "[kernel.") || text_is(path, KERNEL_PATHNAME))
		return FRAME_KERNEL;
	if (path.bytes[0] == '[') {
		for (size_t i = 0; i < COUNT_OF(user_areas); i++)
			if (text_starts_with(path, user_areas[i]))
				return FRAME_USER;
		return text_starts_with(path, "[guest.kernel") ? FRAME_KERNEL : FRAME_MODULE;
	}
	if (module_suffix_length(path))
		return FRAME_MODULE;
	if (is_kernel_image(text_basename(path)))
		return FRAME_KERNEL;

	/* A BPF program has a bare name; the kernel's image can have any, in a build id cache. */
	if (address >= KERNEL_HALF)
		return path.bytes[0] == '/' ? FRAME_KERNEL : FRAME_MODULE;
	return FRAME_USER;
}

/* "/lib/modules/6.1/snd-pcm.ko.xz" is "[snd_pcm]", as in /proc/kallsyms. */
static struct text module_pathname(struct text path, struct pathname_room *room)
{
	struct text name = text_basename(path);
	size_t length = 0;

	name.length -= module_suffix_length(name);
	room->bytes[length++] = '[';
	for (size_t i = 0; i < name.length && length + 1 < sizeof(room->bytes); i++)
		room->bytes[length++] = (char)(name.bytes[i] == '-' ? '_' : name.bytes[i]);
	room->bytes[length++] = ']';
	return (struct text){ room->bytes, length };
}

struct text frame_pathname(const struct frame *frame, struct pathname_room *room)
{
	if (frame->kind == FRAME_USER || !frame->path.length)
		return frame->path;
	if (frame->kind == FRAME_KERNEL)
		return TEXT(KERNEL_PATHNAME);
	return frame->path.bytes[0] == '[' ? frame->path : module_pathname(frame->path, room);
}

struct text sample_pathname(const struct sample *sample, struct pathname_room *room)
{
	return sample->pid == 0 ? TEXT("") : frame_pathname(sample->frames, room);
}

bool frame_is_jit(const struct frame *frame)
{
	struct text name = text_basename(frame->path);

	return (text_starts_with(name, "perf-") && text_ends_with(name, ".map")) ||
	       (text_starts_with(name, "jitted-") && text_ends_with(name, ".so"));
}

bool frame_is_system_library(const struct frame *frame)
{
	static const char *const names[] = { "libc.so", "libc-",    "libpthread", "librt",
					     "ld-musl", "ld-linux", "[vdso]" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (text_starts_with(text_basename(frame->path), names[i]))
			return true;
	return false;
}

bool frame_is_own_code(const struct frame *frame)
{
	return !frame_is_system_library(frame) && !text_ends_with(frame->name, "@plt");
}

void frame_name_by_build(struct frame *frame)
{
	struct code_name code;

	if (frame->name.length || !frame->build)
		return;
	code = build_function(frame->build, frame->address);
	frame->name = code.name;
	frame->function_offset = code.function_offset;
}

void code_label(struct text path, const struct build_id *id, uint64_t offset, struct buffer *out)
{
	int prefix = build_id_is_gnu(id) ? 0 : (int)strlen(CHECKSUM_PREFIX);

	buffer_printf(out, "[%.*s %.*s", TEXT_ARGS(text_basename(path)), prefix + LABEL_DIGITS,
		      id->string);
	if (offset)
		buffer_printf(out, "+0x%" PRIx64, offset);
	buffer_append_byte(out, ']');
}

struct text frame_name_or_label(const struct frame *frame, struct buffer *room)
{
	if (!frame_has_label(frame))
		return frame->name;
	room->length = 0;
	code_label(frame->path, &frame->build->id, frame->function_offset, room);
	return buffer_text(room);
}

struct text sample_own_function(const struct sample *sample)
{
	size_t first = 0;

	while (first < sample->depth && sample->frames[first].kind != FRAME_USER)
		first++;
	for (size_t i = first; i < sample->depth && sample->frames[i].name.length; i++) {
		if (!frame_is_own_code(&sample->frames[i]))
			continue;
		if (text_is(sample->frames[i].name, GAP_NAME))
			break;
		return sample->frames[i].name;
	}
	return first < sample->depth ? sample->frames[first].name : TEXT("");
}

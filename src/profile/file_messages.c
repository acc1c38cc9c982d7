#include "profile/file_messages.h"

#include <sys/stat.h>

#include "profile/message.h"
#include "sys/clock.h"

/* Of a "file" and of a "function". */
struct file_message {
	char *path;
	struct build_id id;
	struct code_range range;
	enum build_problem problem;
};

struct in_force {
	const struct build *build;
	int64_t row; /* the last that had it */
};

static const struct field file_fields[] = {
	{ FIELD("path", FIELD_STRING, struct file_message, path) },
	{ FIELD("build_id", FIELD_CHARS, struct file_message, id.string) },
	{ FIELD("code_offset", FIELD_INT64, struct file_message, range.offset) },
	{ FIELD("code_bytes", FIELD_INT64, struct file_message, range.bytes) },
	{ FIELD("problem", FIELD_NAMED, struct file_message, problem),
	  .names = build_problem_names },
	{ 0 },
};

static const struct field function_fields[] = {
	{ FIELD("path", FIELD_STRING, struct file_message, path) },
	{ FIELD("offset", FIELD_INT64, struct file_message, range.offset) },
	{ FIELD("bytes", FIELD_INT64, struct file_message, range.bytes) },
	{ 0 },
};

static const struct message_form file_form = { "file", file_fields };
static const struct message_form function_form = { "function", function_fields };

static bool is_first_time(struct file_messages *messages, const struct build *build,
			  uint64_t function_offset)
{
	const uint64_t key[] = { (uintptr_t)build, function_offset };
	size_t known = messages->written.count;

	return hashmap_add(&messages->written, HASHMAP_KEY(key)) == known;
}

static void write_file(const struct file_messages *messages, const struct build *build,
		       struct buffer *out)
{
	message_write(
		out, messages->date.string, &file_form,
		&(struct file_message){ build->path, build->id, build->code, build->problem });
}

/* A row cannot say which of two builds a frame lies in, so it is then told as neither. */
static void put_in_force(struct file_messages *messages, const struct build *build,
			 struct buffer *out)
{
	struct in_force *entry = hashmap_entry(&messages->by_path, text_of(build->path));

	if (entry->build != build && entry->row != messages->rows) {
		is_first_time(messages, build, 0);
		write_file(messages, build, out);
		entry->build = build;
	} else if (entry->build != build && entry->build) {
		write_file(messages,
			   &(struct build){ build->path, .code = { -1, -1 }, BUILD_MIXED }, out);
		entry->build = NULL;
	}
	entry->row = messages->rows;
}

static void write_function(struct file_messages *messages, const struct frame *frame,
			   struct buffer *out)
{
	const struct build *build = frame->build;
	const struct in_force *entry = hashmap_entry(&messages->by_path, text_of(build->path));

	if (entry->build == build && is_first_time(messages, build, frame->function_offset))
		message_write(out, messages->date.string, &function_form,
			      &(struct file_message){
				      build->path,
				      .range = *function_ranges_find(&build->functions,
								     frame->function_offset) });
}

void file_messages_add(struct file_messages *messages, const struct sample *sample, size_t depth,
		       struct buffer *out)
{
	const struct frame *frames = sample->frames;

	messages->by_path.value_size = sizeof(struct in_force);
	messages->rows++;
	for (size_t i = 0; i < depth; i++)
		if (frames[i].build && (!i || frames[i].build != frames[i - 1].build))
			put_in_force(messages, frames[i].build, out);
	for (size_t i = 0; i < depth; i++)
		if (frames[i].build && frames[i].function_offset)
			write_function(messages, &frames[i], out);
}

void file_messages_add_rest(struct file_messages *messages, const struct symbols *symbols,
			    struct buffer *out)
{
	for (size_t i = 0; i < symbols->builds.count; i++) {
		const struct build *build = symbols_at(symbols, i);

		if (build->lacks_names && build->id.string[0] && is_first_time(messages, build, 0))
			write_file(messages, build, out);
	}
}

void file_messages_free(struct file_messages *messages)
{
	hashmap_free(&messages->by_path);
	hashmap_free(&messages->written);
}

static struct build **entry_of(struct file_index *index, struct text path)
{
	index->by_path.value_size = sizeof(struct build *);
	return hashmap_entry(&index->by_path, path);
}

bool file_index_read(struct file_index *index, struct text body)
{
	struct file_message message = { 0 };
	bool is_file = message_read(body, &file_form, &message);
	struct build *build;

	if (!is_file && !message_read(body, &function_form, &message))
		return false;
	if (is_file) {
		build = symbols_build(index->symbols, text_of(message.path), &message.id,
				      message.problem);
		build->code = message.range;
		build->sought |= index->told_only;
		*entry_of(index, text_of(message.path)) = build;
	} else if ((build = file_index_told(index, text_of(message.path)))) {
		size_t known = build->functions.count;

		function_ranges_add(&build->functions, message.range);
		build->memory->bytes += (build->functions.count - known) * sizeof(message.range);
	}
	index->changes++;
	message_clear(&function_form, &message);
	return true;
}

struct build *file_index_told(const struct file_index *index, struct text path)
{
	uint32_t id = hashmap_find(&index->by_path, path);
	struct build *build =
		id == HASHMAP_ABSENT ? NULL : *(struct build **)hashmap_value(&index->by_path, id);

	return build && !build->unchecked ? build : NULL;
}

/* A file in a sysroot has the time at which it was copied there. */
static bool is_newer_than_session(const struct file_index *index, const char *path)
{
	struct stat status;

	return index->wall_ns > 0 && !index->symbols->places.sysroot && stat(path, &status) == 0 &&
	       clock_ns_of(status.st_mtim) > index->wall_ns;
}

struct build *file_index_find(struct file_index *index, struct text path)
{
	struct build **entry;

	if (index->told_only || !text_starts_with(path, "/"))
		return file_index_told(index, path);
	entry = entry_of(index, path);
	if (*entry)
		return *entry;
	*entry = symbols_unchecked_build(index->symbols, path);
	if (is_newer_than_session(index, (*entry)->path))
		*entry = symbols_build(index->symbols, path, &(struct build_id){ "" },
				       BUILD_REPLACED);
	return *entry;
}

void file_index_clear(struct file_index *index)
{
	hashmap_free(&index->by_path);
	index->changes++;
	index->wall_ns = 0;
}

#include "profile/row.h"

#include <stdlib.h>

#include "profile/bytes.h"
#include "profile/escape.h"
#include "profile/frame.h"

#define SITES_LIMIT_BYTES ((size_t)72 << 20)

/* So many sites no longer fit the CPU's nearer caches. */
#define MANY_SITES 16384

/* A parsed "comm;pathname;addr;name". Its texts point into its hash key or the symbols. */
struct site {
	struct text comm;
	struct frame leaf;
	uint32_t number;
	uint64_t changes; /* of the index of files, when the leaf's build was last looked up */
};

void row_expect_plain(struct row_parser *parser)
{
	for (size_t column = 0; column < COLUMN_COUNT; column++)
		parser->positions[column] =
			(uint8_t)(column < COLUMN_PLAIN_COUNT ? column : ROW_FIELD_LIMIT);
	parser->field_count = COLUMN_PLAIN_COUNT;
	parser->plain = true;
	parser->guessed = false;
}

/* Returns the number of fields; ROW_FIELD_LIMIT + 1 if there are more than that. */
static size_t split(struct text line, struct text fields[ROW_FIELD_LIMIT])
{
	const char *at = line.bytes, *end = at + line.length;

	for (size_t count = 0; count < ROW_FIELD_LIMIT; count++) {
		const char *next = memchr(at, ';', (size_t)(end - at));

		fields[count] = text_between(at, next ? next : end);
		if (!next)
			return count + 1;
		at = next + 1;
	}
	return ROW_FIELD_LIMIT + 1;
}

bool row_expect(struct row_parser *parser, struct text line)
{
	struct text names[ROW_FIELD_LIMIT];
	uint8_t positions[COLUMN_COUNT];
	size_t count, known = 0, in_place = 0;

	if (!text_skip(&line, "$ ") || (count = split(line, names)) > ROW_FIELD_LIMIT)
		return false;
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		uint8_t at = 0;

		while (at < count && !text_is(text_trim(names[at]), column_names[column]))
			at++;
		positions[column] = at < count ? at : ROW_FIELD_LIMIT;
		known += at < count;
		in_place += column < COLUMN_PLAIN_COUNT && positions[column] == column;
	}
	/* "$ " is also a shell's prompt, and "time" a command. */
	if (known < 2)
		return false;
	memcpy(parser->positions, positions, sizeof(positions));
	parser->field_count = count;
	parser->guessed = false;
	parser->plain = count == COLUMN_PLAIN_COUNT && in_place == count;
	return true;
}

static bool read_number(struct text field, int64_t *number)
{
	*number = -1;
	return text_to_int64(field, number) || column_is_unknown(field);
}

static bool read_id(struct text field, int *id)
{
	*id = -1;
	return text_to_int(field, id) || column_is_unknown(field);
}

static bool read_address(struct text field, uint64_t *address)
{
	*address = 0;
	return text_skip(&field, "0x") ? text_to_hex(field, address) : column_is_unknown(field);
}

static bool read_weight(struct text field, uint64_t *weight)
{
	*weight = 1;
	return column_is_unknown(field) || bytes_to_decimal(field, weight);
}

static struct text read_text(struct row_parser *parser, struct text field)
{
	struct buffer *out = &parser->unescaped;
	size_t start = out->length;

	if (column_is_unknown(field))
		return TEXT("");
	if (!parser->escaped || !memchr(field.bytes, '\\', field.length))
		return field;
	escape_undo(out, field);
	return (struct text){ out->bytes + start, out->length - start };
}

static enum sample_state read_state(struct text field)
{
	for (enum sample_state state = 0; field.length && state_names[state]; state++)
		if (text_is(field, state_names[state]))
			return state;
	return SAMPLE_RUNNING;
}

/* The caller has set frame->path. */
static bool read_frame(struct row_parser *parser, struct text address, struct text name,
		       bool is_leaf, struct frame *frame)
{
	if (!read_address(address, &frame->address))
		return false;
	frame->name = read_text(parser, name);
	frame->kind = frame_kind_of(frame->path, frame->address);
	frame->inlined = frame->blank = false;
	frame->build = NULL;
	frame->function_offset = 0;

	/* A program may be called vmlinux, or x.ko. */
	if (frame->kind != FRAME_USER && text_starts_with(frame->path, "/") &&
	    file_index_told(&parser->files, frame->path))
		frame->kind = FRAME_USER;
	if (parser->files.symbols && (is_leaf || !frame->name.length || parser->all_builds)) {
		frame->build = file_index_find(&parser->files, frame->path);
		frame_name_by_build(frame);
	}
	return true;
}

/* As text_cut(), but from the end. */
static struct text cut_last(struct text *rest, char separator)
{
	const char *found = memrchr(rest->bytes, separator, rest->length);
	struct text last = text_between(found ? found + 1 : rest->bytes, text_end(*rest));

	rest->length -= last.length + (found ? 1 : 0);
	return last;
}

/* The frames are filled from their end, since a sample has the leaf first. */
static const char *read_stack(struct row_parser *parser, struct text stack, struct sample *sample)
{
	struct text path = TEXT("");
	struct frame *end = frame_array_reserve(&parser->stack, stack.length), *frame = end;

	while (stack.length) {
		struct text name = text_cut(&stack, FRAME_SEPARATOR), address, pathname;
		bool inlined = text_ends_with(name, FRAME_INLINED);

		if (end - frame == SAMPLE_DEPTH_LIMIT)
			return "has a stack deeper than the limit of 8192 frames";
		frame--;
		name.length -= inlined ? strlen(FRAME_INLINED) : 0;
		address = cut_last(&name, '+');
		pathname = cut_last(&name, '@');
		frame->path = path = pathname.length ? read_text(parser, pathname) : path;
		if (!name.length || !read_frame(parser, address, name, !stack.length, frame))
			return "has a stack that cannot be read";
		frame->inlined = inlined;
	}
	sample->frames = frame;
	sample->depth = (size_t)(end - frame);
	return NULL;
}

static struct text join(const struct text *first, const struct text *last)
{
	return text_between(first->bytes, text_end(*last));
}

/* Only a file's path can hold a ';'. */
static bool could_be_pathname(const struct text *first, const struct text *last)
{
	if (text_starts_with(*first, "/"))
		return true;
	return first == last && first->length &&
	       (column_is_unknown(*first) || text_is(*first, KERNEL_PATHNAME) ||
		(text_starts_with(*first, "[") && text_ends_with(*first, "]")));
}

/* Old profiles do not escape ';'. Rejoins the fields into seven, if only one way to do so fits. */
static bool rejoin_fields(struct text *fields, size_t count)
{
	size_t matches = 0, path_at = 0, address_at = 0;
	uint64_t unused;

	for (size_t address = COLUMN_ADDR; address + 1 < count; address++) {
		if (!text_starts_with(fields[address], "0x") ||
		    !read_address(fields[address], &unused))
			continue;
		for (size_t path = COLUMN_PATHNAME; path < address; path++) {
			if (join(&fields[COLUMN_COMM], &fields[path - 1]).length >
				    KERNEL_COMM_BYTES ||
			    !could_be_pathname(&fields[path], &fields[address - 1]))
				continue;
			matches++;
			path_at = path;
			address_at = address;
		}
	}
	if (matches != 1)
		return false;
	fields[COLUMN_COMM] = join(&fields[COLUMN_COMM], &fields[path_at - 1]);
	fields[COLUMN_PATHNAME] = join(&fields[path_at], &fields[address_at - 1]);
	fields[COLUMN_ADDR] = fields[address_at];
	fields[COLUMN_NAME] = join(&fields[address_at + 1], &fields[count - 1]);
	return true;
}

static const char *read_fields(struct row_parser *parser, const struct text *fields,
			       struct sample *sample)
{
#define FIELD_OF(column) fields[parser->positions[COLUMN_##column]]
	if (!read_number(FIELD_OF(TIME), &sample->time_ns) ||
	    !read_id(FIELD_OF(CPU), &sample->cpu) || !read_id(FIELD_OF(PID), &sample->pid) ||
	    !read_id(FIELD_OF(TID), &sample->tid) ||
	    !read_weight(FIELD_OF(WEIGHT), &sample->weight))
		return "has a field that should be a number";
	if (column_is_unknown(FIELD_OF(ADDR)) && column_is_unknown(FIELD_OF(NAME)) &&
	    column_is_unknown(FIELD_OF(STACK)) && sample->time_ns < 0 && sample->pid < 0)
		return "is a row with nothing in it";
	sample->comm = read_text(parser, FIELD_OF(COMM));
	sample->thread = read_text(parser, FIELD_OF(THREAD));
	sample->event = read_text(parser, FIELD_OF(EVENT));
	sample->detail = read_text(parser, FIELD_OF(DETAIL));
	sample->state = read_state(FIELD_OF(STATE));
	sample->has_stack = !column_is_unknown(FIELD_OF(STACK)) &&
			    !(parser->leaves_only && FIELD_OF(ADDR).length);
	if (sample->has_stack)
		return read_stack(parser, FIELD_OF(STACK), sample);
	sample->frames = &parser->leaf;
	sample->depth = 1;
	parser->leaf.path = read_text(parser, FIELD_OF(PATHNAME));
	if (!read_frame(parser, FIELD_OF(ADDR), FIELD_OF(NAME), true, &parser->leaf))
		return "has an address that is not 0x and hex digits";
	return NULL;
#undef FIELD_OF
}

/* grep and tail leave our own wider rows without their "$" line. */
static void guess_columns(struct row_parser *parser, const struct text *fields, size_t count)
{
	uint64_t number;
	int id;

	if (!parser->plain && !parser->guessed)
		return;
	row_expect_plain(parser);
	if (count <= COLUMN_STACK || count > COLUMN_COUNT ||
	    !read_address(fields[COLUMN_ADDR], &number) || !read_id(fields[COLUMN_TID], &id) ||
	    !bytes_to_decimal(fields[COLUMN_WEIGHT], &number))
		return;
	for (uint8_t column = 0; column < (uint8_t)count; column++)
		parser->positions[column] = column;
	parser->field_count = count;
	parser->plain = false;
	parser->guessed = true;
}

static const char *read_row(struct row_parser *parser, struct text line, struct sample *sample)
{
	struct text fields[ROW_FIELD_LIMIT + 1];
	size_t count = split(line, fields);

	if (count != parser->field_count)
		guess_columns(parser, fields, count);
	if (count < parser->field_count)
		return count == 1 ? "is not part of a profile" : "has too few fields";
	if (count > parser->field_count &&
	    !(parser->plain && count <= ROW_FIELD_LIMIT && rejoin_fields(fields, count)))
		return "has too many fields";
	fields[ROW_FIELD_LIMIT] = TEXT("");

	/* Reserve it all now, so that the buffer does not move under earlier fields. */
	parser->escaped = memchr(line.bytes, '\\', line.length);
	parser->unescaped.length = 0;
	if (parser->escaped)
		buffer_reserve(&parser->unescaped, line.length + 1);
	sample->site = 0;
	return read_fields(parser, fields, sample);
}

/* Consumes "NUMBER;" or "-;". */
ALWAYS_INLINE bool cut_number(struct text *rest, uint64_t limit, int64_t *number)
{
	const char *end = text_end(*rest);
	uint64_t value;
	const char *at = bytes_read_decimal(rest->bytes, end, &value);

	*number = -1;
	if (at == rest->bytes)
		return text_skip(rest, "-;");
	if (at == end || *at != ';' || value > limit)
		return false;
	*number = (int64_t)value;
	*rest = text_between(at + 1, end);
	return true;
}

/* If text lies in from, the same range of its copy. */
static struct text rebase(struct text text, struct text from, struct text to)
{
	size_t offset = (uintptr_t)text.bytes - (uintptr_t)from.bytes;

	return offset < from.length ? (struct text){ to.bytes + offset, text.length } : text;
}

static void cache_site(struct row_parser *parser, struct text key, struct sample *sample)
{
	struct text copy;
	struct site *site;
	uint32_t id;

	parser->sites.value_size = sizeof(*site);
	id = hashmap_add(&parser->sites, key);
	copy = hashmap_key(&parser->sites, id);
	site = hashmap_value(&parser->sites, id);
	*site = (struct site){ rebase(sample->comm, key, copy), sample->frames[0],
			       ++parser->site_count, parser->files.changes };
	site->leaf.path = rebase(site->leaf.path, key, copy);
	site->leaf.name = rebase(site->leaf.name, key, copy);
	sample->site = site->number;
}

/* A path may be of another build in the next session, or even in the next row. */
static bool is_current(struct row_parser *parser, struct site *site)
{
	if (site->changes != parser->files.changes && parser->files.symbols &&
	    site->leaf.build == file_index_find(&parser->files, site->leaf.path))
		site->changes = parser->files.changes;
	return site->changes == parser->files.changes;
}

/* Seven-column rows mostly differ only in their first three numbers, so the rest is cached. */
const char *row_parse(struct row_parser *parser, struct text line, struct sample *sample)
{
	struct text rest = line;
	struct site *site;
	int64_t cpu, pid;
	uint32_t id;

	if (!parser->plain || !cut_number(&rest, INT64_MAX, &sample->time_ns) ||
	    !cut_number(&rest, INT32_MAX, &cpu) || !cut_number(&rest, INT32_MAX, &pid))
		return read_row(parser, line, sample);
	id = hashmap_find(&parser->sites, rest);
	site = id == HASHMAP_ABSENT ? NULL : hashmap_value(&parser->sites, id);
	if (!site || !is_current(parser, site)) {
		const char *problem = read_row(parser, line, sample);

		if (!problem && parser->plain && !parser->escaped &&
		    hashmap_bytes(&parser->sites) < SITES_LIMIT_BYTES)
			cache_site(parser, rest, sample);
		return problem;
	}
	sample->cpu = (int)cpu;
	sample->pid = (int)pid;
	sample->tid = -1;
	sample->comm = site->comm;
	sample->thread = sample->event = sample->detail = TEXT("");
	sample->weight = sample->depth = 1;
	sample->state = SAMPLE_RUNNING;
	sample->frames = &site->leaf;
	sample->has_stack = false;
	sample->site = site->number;
	return NULL;
}

size_t row_prefetch(const struct row_parser *parser, struct text unread)
{
	struct text keys[HASHMAP_PREFETCH_KEYS];
	size_t count = 0;
	int64_t unused;

	if (!parser->plain || parser->sites.count < MANY_SITES)
		return HASHMAP_PREFETCH_KEYS;
	for (; count < COUNT_OF(keys) && unread.length; count++) {
		keys[count] = text_cut(&unread, '\n');
		for (int field = 0; field < COLUMN_COMM; field++)
			cut_number(&keys[count], INT64_MAX, &unused);
	}
	hashmap_prefetch(&parser->sites, keys, count);
	return count;
}

void row_parser_forget_builds(struct row_parser *parser)
{
	hashmap_free(&parser->sites);
	symbols_forget(parser->files.symbols);
}

void row_parser_free(struct row_parser *parser)
{
	buffer_free(&parser->unescaped);
	free(parser->stack.frames);
	hashmap_free(&parser->sites);
	file_index_clear(&parser->files);
}

/*
 * The view "pprof": a gzipped profile.proto, for go tool pprof and the profilers that take it.
 * Every hashmap here numbers its keys from 0, and pprof's ids are those numbers plus one.
 */
#include "profile/columns.h"
#include "profile/frame.h"
#include "profile/thread.h"
#include "tally/calltree.h"
#include "tally/ranking.h"
#include "ui/display.h"
#include "ui/log.h"
#include "view/export/protobuf.h"
#include "view/meter.h"
#include "view/view.h"

static int by_weight;

static const struct poptOption options[] = { WEIGHT_OPTION(&by_weight), POPT_TABLEEND };

#ifdef HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_STRING = 2 };
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES
};
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8
#define GZIP_CHUNK_BYTES ((size_t)64 * 1024)

struct location {
	uint64_t address;
	uint32_t mapping;
	uint32_t function;
	int64_t line;
};

/* Both are strings. Code that was inlined from another file makes another function of one name. */
struct function {
	uint32_t name;
	uint32_t file;
};

struct pprof {
	struct meter weights; /* weights are exported even without --weight */
	struct hashmap strings, functions, locations;
	struct hashmap mappings; /* to whether it has source lines */
	struct hashmap samples;	 /* from an encoded Sample without its values to struct totals */
	int64_t start_wall_ns;
	int64_t duration_ns; /* of the sessions, without the time between them */
	int session;
	int64_t first_ns, last_ns; /* in that session */
	struct buffer key, inner, name;
};

static uint32_t string_of(struct pprof *pprof, const char *string)
{
	return hashmap_add(&pprof->strings, text_of(string));
}

static void add_label(struct pprof *pprof, const char *key, struct text value)
{
	if (!value.length)
		return;
	protobuf_number(&pprof->inner, LABEL_KEY, string_of(pprof, key));
	protobuf_number(&pprof->inner, LABEL_STRING, hashmap_add(&pprof->strings, value));
	protobuf_nest(&pprof->key, SAMPLE_LABEL, &pprof->inner);
}

/* As a string, since pprof drops a numeric label of 0, and so would lose the first CPU. */
static void add_number_label(struct pprof *pprof, const char *key, int number)
{
	char digits[16];

	snprintf(digits, sizeof(digits), "%d", number);
	add_label(pprof, key, text_of(number < 0 ? "" : digits));
}

/* An address has one line, which is that of the innermost of the frames that are inlined there. */
static struct source_line source_of(const struct sample *sample, const struct frame *frame)
{
	if (frame->kind != FRAME_USER || !frame->build || frame->build->unchecked ||
	    (frame > sample->frames && frame[-1].inlined))
		return (struct source_line){ .file = TEXT("") };
	return build_source(frame->build, sample_instruction(sample, frame));
}

static void add_locations(struct pprof *pprof, const struct sample *sample)
{
	for (const struct frame *frame = sample->frames; frame < sample->frames + sample->depth;
	     frame++) {
		struct pathname_room room;
		const struct source_line source = source_of(sample, frame);
		const struct function function = {
			hashmap_add(&pprof->strings, call_name(sample, frame, &pprof->name)),
			hashmap_add(&pprof->strings, source.file),
		};
		struct location location = {
			frame->address,
			hashmap_add(&pprof->mappings, frame_pathname(frame, &room)),
			hashmap_add(&pprof->functions, HASHMAP_KEY(function)),
			source.number,
		};

		*(bool *)hashmap_value(&pprof->mappings, location.mapping) |= source.number > 0;
		varint_append(&pprof->inner,
			      hashmap_add(&pprof->locations, HASHMAP_KEY(location)) + 1);
	}
	protobuf_nest(&pprof->key, SAMPLE_LOCATIONS, &pprof->inner);
}

static void extend_duration(struct pprof *pprof, const struct sample *sample,
			    bool weight_is_duration)
{
	int64_t end_ns = sample->time_ns;

	if (sample->time_ns < 0 ||
	    (weight_is_duration && __builtin_add_overflow(end_ns, sample->weight, &end_ns)))
		return;
	if (sample->session->number != pprof->session) {
		int64_t wall_ns = session_wall_ns(sample->session, sample->time_ns);

		if (wall_ns > 0 && (!pprof->start_wall_ns || wall_ns < pprof->start_wall_ns))
			pprof->start_wall_ns = wall_ns;
		if (__builtin_add_overflow(pprof->duration_ns, pprof->last_ns - pprof->first_ns,
					   &pprof->duration_ns))
			pprof->duration_ns = INT64_MAX;
		pprof->session = sample->session->number;
		pprof->first_ns = pprof->last_ns = sample->time_ns;
	}
	pprof->first_ns = MIN(pprof->first_ns, sample->time_ns);
	pprof->last_ns = MAX(pprof->last_ns, end_ns);
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	bool wall_clock = text_is(sample->event, WALL_CLOCK_EVENT);
	struct pprof *pprof = state;
	uint64_t weight;

	if (meter_add(&pprof->weights, sample, &weight, error) < 0)
		return -1;
	extend_duration(pprof, sample, wall_clock);
	pprof->key.length = 0;
	add_locations(pprof, sample);
	add_label(pprof, "host", text_of(sample->session->host));
	add_number_label(pprof, "session", sample->session->number);
	add_number_label(pprof, "cpu", sample->cpu);
	add_number_label(pprof, "pid", sample->pid);
	add_label(pprof, "process", sample->comm);
	add_label(pprof, "thread", sample->thread);
	if (wall_clock)
		add_label(pprof, "state", text_of(state_names[sample->state]));

	ranking_add(&pprof->samples, buffer_text(&pprof->key),
		    (struct totals){ sample_count(sample), weight });
	return view_check_export(hashmap_bytes(&pprof->strings) + hashmap_bytes(&pprof->mappings) +
					 hashmap_bytes(&pprof->functions) +
					 hashmap_bytes(&pprof->locations) +
					 hashmap_bytes(&pprof->samples),
				 error);
}

static void put_type(struct pprof *pprof, unsigned field, const char *name, const char *unit,
		     struct buffer *out)
{
	protobuf_number(&pprof->inner, TYPE_NAME, string_of(pprof, name));
	protobuf_number(&pprof->inner, TYPE_UNIT, string_of(pprof, unit));
	protobuf_nest(out, field, &pprof->inner);
}

/* "wall" and "cpu" are the names that other profilers give to these times. */
static void put_types(struct pprof *pprof, struct buffer *out)
{
	const struct meter *weights = &pprof->weights;
	bool wall_clock = !strcmp(weights->event, WALL_CLOCK_EVENT);
	bool time = !strcmp(weights->unit, UNIT_NS);
	const char *name = wall_clock ? "wall" : time ? "cpu" : weights->unit;
	const char *unit = time ? "nanoseconds" : "count";

	put_type(pprof, PROFILE_SAMPLE_TYPE, UNIT_SAMPLES, "count", out);
	if (weights->uses_weight)
		put_type(pprof, PROFILE_SAMPLE_TYPE, name, unit, out);
	put_type(pprof, PROFILE_PERIOD_TYPE, name, unit, out);
	protobuf_number(out, PROFILE_DEFAULT_TYPE,
			string_of(pprof, by_weight || wall_clock ? name : UNIT_SAMPLES));
}

static void put_samples(struct pprof *pprof, struct buffer *out)
{
	uint64_t count = 0;

	for (size_t id = 0; id < pprof->samples.count; id++) {
		const struct totals *totals = ranking_totals(&pprof->samples, id);

		buffer_append(&pprof->inner, hashmap_key(&pprof->samples, id));
		protobuf_number(&pprof->inner, SAMPLE_VALUE, totals->samples);
		if (pprof->weights.uses_weight)
			protobuf_number(&pprof->inner, SAMPLE_VALUE, totals->weight);
		protobuf_nest(out, PROFILE_SAMPLE, &pprof->inner);
		count += totals->samples;
	}
	protobuf_number(out, PROFILE_PERIOD, count ? pprof->weights.total / count : 0);
}

/* Each file is mapped whole at 0, since user addresses are offsets in it. */
static void put_code(struct pprof *pprof, struct buffer *out)
{
	struct buffer *inner = &pprof->inner;

	for (size_t id = 0; id < pprof->mappings.count; id++) {
		protobuf_number(inner, MAPPING_ID, id + 1);
		protobuf_number(inner, MAPPING_LIMIT, UINT64_MAX);
		protobuf_number(inner, MAPPING_FILE,
				hashmap_add(&pprof->strings, hashmap_key(&pprof->mappings, id)));
		protobuf_number(inner, MAPPING_HAS_FUNCTIONS, true);
		protobuf_number(inner, MAPPING_HAS_FILES,
				*(bool *)hashmap_value(&pprof->mappings, id));
		protobuf_number(inner, MAPPING_HAS_LINES,
				*(bool *)hashmap_value(&pprof->mappings, id));
		protobuf_nest(out, PROFILE_MAPPING, inner);
	}
	for (size_t id = 0; id < pprof->locations.count; id++) {
		struct location location;

		memcpy(&location, hashmap_key(&pprof->locations, id).bytes, sizeof(location));
		protobuf_number(inner, LOCATION_ID, id + 1);
		protobuf_number(inner, LOCATION_MAPPING, location.mapping + 1);
		protobuf_number(inner, LOCATION_ADDRESS, location.address);
		pprof->key.length = 0;
		protobuf_number(&pprof->key, LINE_FUNCTION, location.function + 1);
		protobuf_number(&pprof->key, LINE_NUMBER, (uint64_t)location.line);
		protobuf_nest(inner, LOCATION_LINE, &pprof->key);
		protobuf_nest(out, PROFILE_LOCATION, inner);
	}
	for (size_t id = 0; id < pprof->functions.count; id++) {
		struct function function;

		memcpy(&function, hashmap_key(&pprof->functions, id).bytes, sizeof(function));
		protobuf_number(inner, FUNCTION_ID, id + 1);
		protobuf_number(inner, FUNCTION_NAME, function.name);
		protobuf_number(inner, FUNCTION_FILE, function.file);
		protobuf_nest(out, PROFILE_FUNCTION, inner);
	}
}

/* Strings must be UTF-8, and pprof prints them on terminals as they are. */
static void put_strings(struct pprof *pprof, struct buffer *out)
{
	for (size_t id = 0; id < pprof->strings.count; id++) {
		display_append(&pprof->inner, hashmap_key(&pprof->strings, id));
		protobuf_nest(out, PROFILE_STRING, &pprof->inner);
	}
}

static void write_gzip(struct text data, FILE *out)
{
	z_stream stream = { .next_in = (const Bytef *)data.bytes };
	Bytef chunk[GZIP_CHUNK_BYTES];
	int status;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
	do {
		size_t left = data.length - stream.total_in;

		stream.avail_in = (uInt)MIN(left, sizeof(chunk));
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		status = deflate(&stream, left <= sizeof(chunk) ? Z_FINISH : Z_NO_FLUSH);
		fwrite(chunk, 1, sizeof(chunk) - stream.avail_out, out);
	} while (status == Z_OK);
	deflateEnd(&stream);
}

static void print(struct pprof *pprof, const struct view_context *context)
{
	struct buffer out = { 0 };

	if (pprof->weights.mixed) {
		log_warning("the sessions' weights are not alike, so only samples are exported");
		pprof->weights = (struct meter){ .unit = UNIT_SAMPLES };
	}
	put_types(pprof, &out);
	put_samples(pprof, &out);
	put_code(pprof, &out);
	protobuf_number(&out, PROFILE_TIME, (uint64_t)pprof->start_wall_ns);
	protobuf_number(&out, PROFILE_DURATION,
			(uint64_t)pprof->duration_ns +
				(uint64_t)(pprof->last_ns - pprof->first_ns));
	pprof->name.length = 0;
	view_describe_origin(context, &pprof->name);
	protobuf_number(&out, PROFILE_COMMENT, string_of(pprof, buffer_string(&pprof->name)));
	put_strings(pprof, &out);
	write_gzip(buffer_text(&out), context->out);
	buffer_free(&out);
}

static int show(struct view_context *context, struct error *error)
{
	struct pprof pprof = { .weights = { .by_weight = true, .may_mix = true },
			       .mappings = HASHMAP_OF(bool) };
	struct hashmap *maps[] = { &pprof.strings, &pprof.mappings, &pprof.functions,
				   &pprof.locations, &pprof.samples };
	int result;

	string_of(&pprof, ""); /* The format requires string 0 to be empty. */
	context->input.all_builds = true;
	result = view_read(context, add_sample, &pprof, error);
	if (!result)
		print(&pprof, context);
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		hashmap_free(maps[i]);
	buffer_free(&pprof.key);
	buffer_free(&pprof.inner);
	buffer_free(&pprof.name);
	return result;
}

#else

static int show(struct view_context *context, struct error *error)
{
	(void)context;
	return error_set(error, "report pprof needs the zlib library, which this build lacks; %s",
			 "install it and run ./configure again");
}

#endif

const struct view view_pprof = {
	.name = "pprof",
	.summary = "a gzipped protocol buffer for go tool pprof and fleet profilers",
	.options = options,
	.binary = true,
	.show = show,
};

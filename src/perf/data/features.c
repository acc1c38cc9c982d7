#include "perf/data/features.h"

bool datafile_heads_directory(const struct datafile *file)
{
	return file->header.features[0] & UINT64_C(1) << FEATURE_DIR_FORMAT;
}

struct text datafile_features(const struct datafile *file)
{
	return text_from(file->bytes, (size_t)(file->header.data.offset + file->header.data.size));
}

static struct text piped_feature(const struct datafile *file, uint64_t feature)
{
	struct record record;

	for (size_t offset = 0;
	     datafile_next(file, &offset, &record) && record.header.type != PERF_RECORD_SAMPLE;) {
		if (record.header.type == RECORD_TRACING_DATA && feature == FEATURE_TRACING_DATA)
			return record.body;
		if (record.header.type == RECORD_FEATURE && record.body.length >= sizeof(feature) &&
		    !memcmp(record.body.bytes, &feature, sizeof(feature)))
			return text_from(record.body, sizeof(feature));
	}
	return TEXT("");
}

/* The records are followed by the place of each feature whose bit is set. */
struct text datafile_feature(const struct datafile *file, enum feature feature)
{
	const uint64_t bits = file->header.features[0], bit = UINT64_C(1) << feature;
	const struct text places = datafile_features(file);
	struct file_section place;
	size_t at = (size_t)__builtin_popcountll(bits & (bit - 1)) * sizeof(place);

	if (file->piped)
		return piped_feature(file, feature);
	if (!(bits & bit) || places.length < at + sizeof(place))
		return TEXT("");
	memcpy(&place, places.bytes + at, sizeof(place));
	return datafile_section(file, place);
}

/* Takes as many bytes as are left, if those are fewer. */
static struct text take(struct text *rest, uint64_t size)
{
	const struct text taken = { rest->bytes,
				    size < rest->length ? (size_t)size : rest->length };

	*rest = text_from(*rest, taken.length);
	return taken;
}

static uint32_t take_number(struct text *rest)
{
	uint32_t number = 0;
	const struct text bytes = take(rest, sizeof(number));

	memcpy(&number, bytes.bytes, bytes.length);
	return number;
}

/* Each event has its attributes, the number of its ids, its padded name, and its ids. */
uint64_t datafile_sample_type_of(const struct datafile *file, struct text event)
{
	struct text rest = datafile_feature(file, FEATURE_EVENT_DESC);
	const uint32_t count = take_number(&rest), attr_size = take_number(&rest);

	for (uint32_t i = 0; i < count && rest.length; i++) {
		const struct text attributes = take(&rest, attr_size);
		const uint64_t ids = take_number(&rest);
		struct text name = take(&rest, take_number(&rest));
		struct perf_event_attr attr = { 0 };

		take(&rest, ids * sizeof(uint64_t));
		if (attributes.length >= PERF_ATTR_SIZE_VER0 &&
		    text_equal(text_cut(&name, '\0'), event)) {
			memcpy(&attr, attributes.bytes, PERF_ATTR_SIZE_VER0);
			return attr.sample_type;
		}
	}
	return 0;
}

/*
 * Those places count from the start of the file, and so move with the size of the records. What is
 * written is one file, so the place of a directory's feature goes to the end, where none is read.
 */
static void write_features(const struct datafile *model, uint64_t data_bytes, FILE *stream)
{
	const struct datafile_header *header = &model->header;
	struct text rest = datafile_features(model);
	struct file_section place = { 0 };

	for (size_t bit = 0; bit < 8 * sizeof(header->features); bit++) {
		if (!(header->features[bit / 64] >> bit % 64 & 1) || rest.length < sizeof(place))
			continue;
		memcpy(&place, rest.bytes, sizeof(place));
		place.offset += data_bytes - header->data.size;
		if (bit != FEATURE_DIR_FORMAT)
			fwrite(&place, sizeof(place), 1, stream);
		rest = text_from(rest, sizeof(place));
	}
	if (datafile_heads_directory(model))
		fwrite(&place, sizeof(place), 1, stream);
	fwrite(rest.bytes, 1, rest.length, stream);
}

int datafile_write(const struct datafile *model, FILE *stream,
		   int (*put_data)(void *context, struct error *error), void *context,
		   struct error *error)
{
	struct datafile_header header = model->header;

	fwrite(model->bytes.bytes, 1, (size_t)header.data.offset, stream);
	if (put_data(context, error) < 0)
		return -1;
	header.data.size = (uint64_t)ftello(stream) - header.data.offset;
	header.features[0] &= ~(UINT64_C(1) << FEATURE_DIR_FORMAT);
	write_features(model, header.data.size, stream);
	if (!model->piped && fseek(stream, 0, SEEK_SET) == 0)
		fwrite(&header, sizeof(header), 1, stream);
	return 0;
}

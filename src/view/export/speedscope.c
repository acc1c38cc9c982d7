/*
 * The view "speedscope": that viewer's own JSON, with the samples in their order. There is one
 * profile for each CPU of each session, or for wall-clock time each thread.
 */
#include "profile/thread.h"
#include "tally/calltree.h"
#include "ui/json.h"
#include "view/meter.h"
#include "view/view.h"

static int by_weight;

static const struct poptOption options[] = { WEIGHT_OPTION(&by_weight), POPT_TABLEEND };

#ifdef HAVE_JANSSON

/* About what Jansson takes for each. */
#define PROFILE_BYTES 1300
#define FRAME_BYTES 500
#define STACK_BYTES 200
#define SAMPLE_BYTES 56

struct track_key {
	int session, cpu, tid;
};

/* One of speedscope's profiles. The arrays belong to it. */
struct track {
	json_t *profile, *stacks, *weights;
	uint32_t last_node;
	uint64_t total;
};

struct speedscope {
	struct meter meter;
	struct calltree tree;
	struct hashmap tracks;
	struct hashmap stacks; /* from a node to its JSON, which all its samples share */
	struct hashmap labels; /* and from a label to its number as JSON, which all stacks share */
	json_t *profiles;
	size_t json_bytes;
};

static json_t *track_name(const struct sample *sample, struct track_key key)
{
	struct buffer name = { 0 };
	json_t *string;

	if (sample->session->host)
		buffer_printf(&name, "%s, ", sample->session->host);
	buffer_printf(&name, "session %d", key.session);
	if (key.cpu >= 0)
		buffer_printf(&name, ", cpu %d", key.cpu);
	if (key.tid >= 0)
		buffer_printf(&name, ", thread %d (%.*s)", key.tid, TEXT_ARGS(sample->thread));
	string = json_text(buffer_text(&name));
	buffer_free(&name);
	return string;
}

static struct track *track_of(struct speedscope *export, const struct sample *sample)
{
	bool by_thread = text_is(sample->event, WALL_CLOCK_EVENT);
	struct track_key key = { sample->session->number, by_thread ? -1 : sample->cpu,
				 by_thread ? sample->tid : -1 };
	struct track *track = hashmap_entry(&export->tracks, HASHMAP_KEY(key));

	if (track->profile)
		return track;
	export->json_bytes += PROFILE_BYTES;
	track->stacks = json_array();
	track->weights = json_array();
	track->profile =
		json_pack("{ss so ss si so so}", "type", "sampled", "name", track_name(sample, key),
			  "unit", strcmp(export->meter.unit, UNIT_NS) ? "none" : "nanoseconds",
			  "startValue", 0, "samples", track->stacks, "weights", track->weights);
	if (json_array_append_new(export->profiles, track->profile) < 0)
		memory_exhausted();
	return track;
}

static void append_frames(struct speedscope *export, json_t *stack, uint32_t node)
{
	struct node_key key = calltree_node(&export->tree, node);
	json_t **number;

	if (key.parent != CALLTREE_ROOT)
		append_frames(export, stack, key.parent);
	number = hashmap_entry(&export->labels, HASHMAP_KEY(key.label));
	if (!*number)
		*number = json_integer(key.label - 1); /* The root is not exported. */
	json_array_append(stack, *number);
}

static json_t *stack_of(struct speedscope *export, uint32_t node)
{
	json_t **stack = hashmap_entry(&export->stacks, HASHMAP_KEY(node));

	if (*stack)
		return *stack;
	append_frames(export, *stack = json_array(), node);
	export->json_bytes += STACK_BYTES + json_array_size(*stack) * sizeof(json_t *);
	return *stack;
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct speedscope *export = state;
	uint32_t node = calltree_locate(&export->tree, sample);
	struct track *track;
	uint64_t amount;

	if (meter_add(&export->meter, sample, &amount, error) < 0)
		return -1;
	track = track_of(export, sample);
	track->total += amount;
	if (node == track->last_node) {
		json_t *last = json_array_get(track->weights, json_array_size(track->weights) - 1);

		json_integer_set(last, json_integer_value(last) + (json_int_t)amount);
	} else if (json_array_append(track->stacks, stack_of(export, node)) < 0 ||
		   json_array_append_new(track->weights, json_integer((json_int_t)amount)) < 0) {
		memory_exhausted();
	}
	if (node != track->last_node)
		export->json_bytes += SAMPLE_BYTES;
	track->last_node = node;
	return view_check_export(export->json_bytes + export->tree.labels.count * FRAME_BYTES +
					 hashmap_bytes(&export->tree.labels) +
					 hashmap_bytes(&export->tree.nodes),
				 error);
}

static json_t *frames_of(const struct calltree *tree)
{
	json_t *frames = json_array();

	for (uint32_t id = 1; id < tree->labels.count; id++) {
		struct call_label label = calltree_label(tree, id);
		json_t *file = label.file.length ? json_text(label.file) : NULL;

		json_array_append_new(
			frames, json_pack("{so so*}", "name", json_text(label.name), "file", file));
	}
	return frames;
}

static void print(struct speedscope *export, const struct view_context *context)
{
	struct buffer name = { 0 };

	for (size_t id = 0; id < export->tracks.count; id++) {
		const struct track *track = hashmap_value(&export->tracks, id);

		json_object_set_new(track->profile, "endValue",
				    json_integer((json_int_t)track->total));
	}
	view_describe_origin(context, &name);
	buffer_append(&name, TEXT("; "));
	meter_describe(&export->meter, &name);
	json_print(json_pack("{ss ss so s{so} sO}", "$schema",
			     "https://www.speedscope.app/file-format-schema.json", "exporter",
			     PACKAGE_STRING, "name", json_text(buffer_text(&name)), "shared",
			     "frames", frames_of(&export->tree), "profiles", export->profiles),
		   JSON_COMPACT, context->out);
	buffer_free(&name);
}

static void free_shared(struct hashmap *map)
{
	for (size_t id = 0; id < map->count; id++)
		json_decref(*(json_t **)hashmap_value(map, id));
	hashmap_free(map);
}

static int show(struct view_context *context, struct error *error)
{
	struct speedscope export = { .meter.by_weight = by_weight,
				     .tree.keeps_files = true,
				     .tracks = HASHMAP_OF(struct track),
				     .stacks = HASHMAP_OF(json_t *),
				     .labels = HASHMAP_OF(json_t *),
				     .profiles = json_array() };
	int result = view_read(context, add_sample, &export, error);

	if (!result)
		print(&export, context);
	json_decref(export.profiles);
	free_shared(&export.stacks);
	free_shared(&export.labels);
	hashmap_free(&export.tracks);
	calltree_free(&export.tree);
	return result;
}

#else

static int show(struct view_context *context, struct error *error)
{
	(void)context;
	return json_require("report speedscope", error);
}

#endif

const struct view view_speedscope = {
	.name = "speedscope",
	.summary = "JSON for the speedscope viewer",
	.options = options,
	.show = show,
};

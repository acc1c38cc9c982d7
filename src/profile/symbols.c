#include "profile/symbols.h"

#include "profile/binary.h"
#include "ui/log.h"

enum question { ASK_FUNCTION, ASK_LINE };

#ifdef HAVE_ELFUTILS
struct place {
	uint64_t offset;
	uint32_t file;
	uint32_t question;
};

int symbols_require(const char *feature, struct error *error)
{
	(void)feature, (void)error;
	return 0;
}

static struct binary *open_binary(struct symbols *symbols, const char *path, struct error *error)
{
	return binary_open(symbols->sysroot, path, error);
}

static void close_binary(struct binary *binary)
{
	binary_close(binary);
}

static struct text look_up(struct symbols *symbols, uint32_t file, uint64_t offset,
			   enum question question)
{
	struct binary *binary = *(struct binary **)hashmap_value(&symbols->files, file);
	const struct place place = { offset, file, question };
	struct text *answer;

	symbols->places.value_size = sizeof(*answer);
	answer = hashmap_entry(&symbols->places, HASHMAP_KEY(place));
	if (!answer->bytes) {
		symbols->scratch.length = 0;
		(question == ASK_LINE ? binary_line : binary_function)(binary, offset,
								       &symbols->scratch);
		*answer =
			hashmap_key(&symbols->answers,
				    hashmap_add(&symbols->answers, buffer_text(&symbols->scratch)));
	}
	return *answer;
}
#else
int symbols_require(const char *feature, struct error *error)
{
	return error_set(error, "%s needs elfutils, which this build lacks", feature);
}

static struct binary *open_binary(struct symbols *symbols, const char *path, struct error *error)
{
	(void)symbols;
	error_set(error, "%s: this build lacks elfutils", path);
	return NULL;
}

static void close_binary(struct binary *binary)
{
	(void)binary;
}

static struct text look_up(struct symbols *symbols, uint32_t file, uint64_t offset,
			   enum question question)
{
	(void)symbols, (void)file, (void)offset, (void)question;
	return TEXT("");
}
#endif

/* A deleted file is not the one that may have taken its place. */
static bool could_be_read(struct text path)
{
	return !text_starts_with(path, "//") && !text_ends_with(path, " (deleted)") &&
	       !text_ends_with(path, ".map") && !memchr(path.bytes, '\0', path.length);
}

static struct text ask(struct symbols *symbols, struct text path, uint64_t offset,
		       enum question question)
{
	size_t known = symbols->files.count;
	struct binary **binary;
	struct error error;
	uint32_t file;

	if (!text_starts_with(path, "/"))
		return TEXT("");
	symbols->files.value_size = sizeof(struct binary *);
	file = hashmap_add(&symbols->files, path);
	binary = hashmap_value(&symbols->files, file);
	if (file == known && could_be_read(path)) {
		*binary = open_binary(symbols, hashmap_key(&symbols->files, file).bytes, &error);
		if (!*binary && !symbols->unreadable_files++)
			text_copy(text_of(error.message), symbols->first_unreadable,
				  sizeof(symbols->first_unreadable));
	}
	return *binary ? look_up(symbols, file, offset, question) : TEXT("");
}

struct text symbols_function(struct symbols *symbols, struct text path, uint64_t offset)
{
	return ask(symbols, path, offset, ASK_FUNCTION);
}

struct text symbols_line(struct symbols *symbols, struct text path, uint64_t offset)
{
	return ask(symbols, path, offset, ASK_LINE);
}

void symbols_warn(const struct symbols *symbols)
{
	if (symbols->unreadable_files)
		log_warning("no symbols for %zu file%s (%s%s)%s", symbols->unreadable_files,
			    symbols->unreadable_files > 1 ? "s" : "",
			    symbols->unreadable_files > 1 ? "the first is " : "",
			    symbols->first_unreadable,
			    symbols->sysroot ? "" :
					       "; for another machine's profile, use --sysroot");
}

void symbols_free(struct symbols *symbols)
{
	for (size_t file = 0; file < symbols->files.count; file++)
		close_binary(*(struct binary **)hashmap_value(&symbols->files, file));
	hashmap_free(&symbols->files);
	hashmap_free(&symbols->places);
	hashmap_free(&symbols->answers);
	buffer_free(&symbols->scratch);
}

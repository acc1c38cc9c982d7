#include "profile/symbols.h"

#include "profile/binary.h"
#include "ui/log.h"

enum lookup_kind { LOOKUP_FUNCTION, LOOKUP_LINE };

struct cache_key {
	uint64_t offset;
	uint32_t file;
	uint32_t kind;
};

int symbols_require(const char *feature, struct error *error)
{
#ifdef HAVE_ELFUTILS
	(void)feature, (void)error;
	return 0;
#else
	return error_set(error, "%s needs elfutils, which this build lacks", feature);
#endif
}

static struct text look_up_cached(struct symbols *symbols, uint32_t file, uint64_t offset,
				  enum lookup_kind kind)
{
	struct binary *binary = *(struct binary **)hashmap_value(&symbols->files, file);
	const struct cache_key key = { offset, file, kind };
	struct text *result;

	symbols->cache.value_size = sizeof(*result);
	result = hashmap_entry(&symbols->cache, HASHMAP_KEY(key));
	if (!result->bytes) {
		symbols->scratch.length = 0;
		if (kind == LOOKUP_LINE)
			binary_line(binary, offset, &symbols->scratch);
		else
			binary_function(binary, offset, &symbols->scratch);
		*result =
			hashmap_key(&symbols->strings,
				    hashmap_add(&symbols->strings, buffer_text(&symbols->scratch)));
	}
	return *result;
}

/* The path of a deleted file may name another file by now. */
static bool could_be_read(struct text path)
{
	return !text_starts_with(path, "//") && !text_ends_with(path, " (deleted)") &&
	       !text_ends_with(path, ".map") && !memchr(path.bytes, '\0', path.length);
}

static struct text resolve(struct symbols *symbols, struct text path, uint64_t offset,
			   enum lookup_kind kind)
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
		*binary = binary_open(symbols->sysroot, hashmap_key(&symbols->files, file).bytes,
				      &error);
		if (!*binary && !symbols->unreadable_files++)
			text_copy(text_of(error.message), symbols->first_unreadable,
				  sizeof(symbols->first_unreadable));
	}
	return *binary ? look_up_cached(symbols, file, offset, kind) : TEXT("");
}

struct text symbols_function(struct symbols *symbols, struct text path, uint64_t offset)
{
	return resolve(symbols, path, offset, LOOKUP_FUNCTION);
}

struct text symbols_line(struct symbols *symbols, struct text path, uint64_t offset)
{
	return resolve(symbols, path, offset, LOOKUP_LINE);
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
		binary_close(*(struct binary **)hashmap_value(&symbols->files, file));
	hashmap_free(&symbols->files);
	hashmap_free(&symbols->cache);
	hashmap_free(&symbols->strings);
	buffer_free(&symbols->scratch);
}

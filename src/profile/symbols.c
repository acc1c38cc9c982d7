#include "profile/symbols.h"

struct text symbols_function(struct symbols *symbols, struct text path, uint64_t offset)
{
	(void)symbols, (void)path, (void)offset;
	return TEXT("");
}

void symbols_free(struct symbols *symbols)
{
	(void)symbols;
}
struct text symbols_line(struct symbols *symbols, struct text path, uint64_t offset)
{
	return symbols_function(symbols, path, offset);
}
int symbols_require(const char *feature, struct error *error)
{
	return error_set(error, "%s needs elfutils", feature);
}

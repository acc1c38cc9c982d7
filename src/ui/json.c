#include "ui/json.h"

#include "ui/display.h"

#ifdef HAVE_JANSSON

#define SIGNIFICANT_DIGITS 12

int json_require(const char *feature, struct error *error)
{
	(void)feature, (void)error;
	return 0;
}

json_t *json_text(struct text text)
{
	struct buffer safe = { 0 };
	json_t *string;

	if (!text.length)
		return json_null();
	display_append(&safe, text);
	string = json_stringn_nocheck(safe.bytes, safe.length);
	buffer_free(&safe);
	return string;
}

json_t *json_known(int64_t number)
{
	return number < 0 ? json_null() : json_integer(number);
}

void json_print(json_t *value, size_t flags, FILE *out)
{
	if (!value)
		memory_exhausted();
	json_dumpf(value, out, flags | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
	fputc('\n', out);
	json_decref(value);
}

#else

int json_require(const char *feature, struct error *error)
{
	return error_set(error, "%s needs the Jansson library, which this build lacks; %s", feature,
			 "install it and run ./configure again");
}

#endif

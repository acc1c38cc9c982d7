/*
 * A JVM's counters, whole and damaged. t/names/java.bats has those of a real one.
 */
#include "perf/names/hsperfdata.h"
#include "sys/buffer.h"

#include "../helpers/unit.h"

static void add_string(struct buffer *file, const char *name, const char *value)
{
	uint32_t data_offset = 20 + (uint32_t)strlen(name) + 1,
		 length = (uint32_t)strlen(value) + 1;
	const uint32_t entry[] = { data_offset + length, 20, length, 0, data_offset };

	buffer_append(file, BYTES_OF(entry));
	buffer_append(file, (struct text){ name, strlen(name) + 1 });
	buffer_append(file, (struct text){ value, length });
}

static struct buffer counters(const char *name, const char *value)
{
	const uint32_t rest[] = { 0, 0, 0, 0, 32, 2 };
	struct buffer file = { 0 };

	buffer_append(&file, TEXT("\xca\xfe\xc0\xc0\1\2\0\1"));
	buffer_append(&file, BYTES_OF(rest));
	add_string(&file, "sun.rt.javaCommand", "sun.rt.jvmCapabilities");
	add_string(&file, name, value);
	return file;
}

static bool allows(const char *name, const char *value)
{
	struct buffer file = counters(name, value);
	bool allowed = hsperfdata_allows_attach(buffer_text(&file));

	buffer_free(&file);
	return allowed;
}

static void only_the_first_capability_allows_attaching(void **state)
{
	(void)state;
	assert_true(allows("sun.rt.jvmCapabilities", "1000"));
	assert_false(allows("sun.rt.jvmCapabilities", "0111"));
	assert_false(allows("sun.rt.jvmCapabilities", ""));
	assert_false(allows("sun.rt.jvmCapabilities2", "1000"));
}

static void a_file_that_is_cut_short_allows_nothing(void **state)
{
	struct buffer file = counters("sun.rt.jvmCapabilities", "1000");

	(void)state;
	while (file.length--)
		assert_false(hsperfdata_allows_attach(buffer_text(&file)));
	buffer_free(&file);
}

static void no_damaged_byte_turns_a_refusal_into_consent(void **state)
{
	struct buffer file = counters("sun.rt.jvmCapabilities", "0000");

	(void)state;
	for (size_t at = 0; at < file.length; at++) {
		char whole = file.bytes[at];

		for (int value = 0; value < 256; value++) {
			file.bytes[at] = (char)value;
			if (value != '1')
				assert_false(hsperfdata_allows_attach(buffer_text(&file)));
		}
		file.bytes[at] = whole;
	}
	buffer_free(&file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_first_capability_allows_attaching),
		cmocka_unit_test(a_file_that_is_cut_short_allows_nothing),
		cmocka_unit_test(no_damaged_byte_turns_a_refusal_into_consent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}

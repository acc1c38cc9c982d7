/*
 * Untrusted bytes made safe to show.
 */
#include "../helpers/unit.h"
#include "ui/display.h"

#define ROUNDS 2000

static void safe_text_has_no_controls_and_is_safe_already(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		char raw[40];
		char once[4 * sizeof(raw)];
		char twice[sizeof(once)];

		random_string(raw, sizeof(raw));
		display_copy(text_of(raw), once, sizeof(once));
		display_copy(text_of(once), twice, sizeof(twice));
		assert_string_equal(once, twice);
		assert_null(strpbrk(once, "\n\r\t\x1b\x7f\xff"));
		assert_null(
			strstr(once, "\xe2\x80\xae")); /* NOLINT(misc-misleading-bidirectional) */
		assert_true(display_width(display_head(text_of(once), 7)) <= 7);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(safe_text_has_no_controls_and_is_safe_already),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}

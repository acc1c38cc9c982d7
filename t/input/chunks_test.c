/*
 * What is read must not depend on how a pipe splits the input into chunks.
 */
#include "../helpers/samples.h"

#define ROUNDS 300

static void damaged_text_gives_the_same_result_from_any_chunks(void **state)
{
	(void)state;
	for (unsigned round = 0; round < ROUNDS; round++) {
		enum feed_kind kind = round % 3;
		struct expected expected = { 0 };
		struct feed_output rows, whole, chunked;
		struct buffer text = { 0 };

		seed = round;
		for (size_t i = 0; i < SAMPLES; i++) {
			if (kind == FEED_FOLDED)
				buffer_printf(&text, "p;f%u;g_[k] %u\n", random_below(9),
					      random_below(99));
			else
				print_as_perf(&expected, i, &text);
		}
		rows = feed_to_rows(FEED_SCRIPT, (struct feed){ .rest = buffer_text(&text) });
		if (kind == FEED_PROFILE) {
			text.length = 0;
			buffer_append(&text, feed_rows(&rows));
		}
		for (int i = 0; i < 5; i++)
			text.bytes[100 + random_below((unsigned)text.length - 100)] =
				(char)(random_below(2) ? '\n' : random_below(256));
		text.length -= random_below(40);
		whole = feed_to_rows(kind, (struct feed){ .rest = buffer_text(&text) });
		chunked = feed_to_rows(kind, (struct feed){ buffer_text(&text), 1 + round, round });
		assert_true(whole.writer.rows > 0);
		assert_true(feed_outputs_equal(&whole, &chunked));
		free(rows.rows);
		free(whole.rows);
		free(chunked.rows);
		hashmap_free(&expected.store);
		buffer_free(&text);
	}
}

/* The long comment makes the read buffer move, so ASan sees any use of the earlier frame. */
static void a_stray_frame_does_not_look_at_a_record_that_has_ended(void **state)
{
	struct buffer text = { 0 };
	struct feed_output output;

	(void)state;
	buffer_printf(&text,
		      "app 7 1.000000: 1 cycles:\n\t10 work (/bin/app)\n\n"
		      "app 7 1.000001: PERF_RECORD_EXIT(7:7):(1:1)\n#%*s.\n\t20 main (/bin/app)\n",
		      (int)(4 * LINES_CHUNK_BYTES), "");
	output = feed_to_rows(FEED_SCRIPT, (struct feed){ .rest = buffer_text(&text) });
	assert_int_equal(output.writer.rows, 1);
	assert_int_equal(output.rejected, 1);
	free(output.rows);
	buffer_free(&text);
}

/* Tries chunks as small as one byte, which split every magic number, character and header. */
static void assert_decodes(struct text encoded, struct text plain)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct feed feed = { encoded, round % 9, round };
		struct lines lines;
		struct error error;

		lines_init(&lines, "feed", (struct stream){ .read = feed_read, .context = &feed });
		lines.strict = true;
		assert_true(decode_input(&lines, &gzip_codec, &error) >= 0);
		assert_int_equal(lines_want(&lines, SIZE_MAX, &error), 0);
		assert_text_equal(lines_unread(&lines), plain);
		lines_free(&lines);
	}
}

static void utf16_is_decoded_and_a_lone_surrogate_replaced(void **state)
{
	(void)state;
	assert_decodes(TEXT("\xff\xfe\x3d\xd8\x00\xde\n\0"), TEXT(BYTE_ORDER_MARK "\U0001f600\n"));
	assert_decodes(TEXT("\0x\0y\0z\xd8\x3d\0!\0\n"), TEXT("xyz\ufffd!\n"));
}

static void cr_ends_a_line_only_in_input_without_newlines(void **state)
{
	(void)state;
	assert_decodes(TEXT("one\rtwo\rthree\r"), TEXT("one\ntwo\nthree\n"));
	assert_decodes(TEXT("one\rtwo\rthree\n"), TEXT("one\rtwo\rthree\n"));
}

/* printf 'x\n' | gzip -n */
#define GZIP_MEMBER "\x1f\x8b\x08\0\0\0\0\0\0\x03\xab\xe0\x02\0\x1f\x08\xea\x46\x02\0\0\0"

static void every_gzip_member_is_decoded(void **state)
{
	(void)state;
#ifndef HAVE_ZLIB
	skip();
#endif
	assert_decodes(TEXT(GZIP_MEMBER GZIP_MEMBER GZIP_MEMBER), TEXT("x\nx\nx\n"));
}

static void text_after_the_last_gzip_member_is_an_error(void **state)
{
	struct feed feed = { .rest = TEXT(GZIP_MEMBER "p;f 1\n") };

	(void)state;
	assert_int_equal(
		feed_into(FEED_FOLDED, feed, &(struct sink){ 0 }, &(struct feed_output){ 0 }), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(damaged_text_gives_the_same_result_from_any_chunks),
		cmocka_unit_test(a_stray_frame_does_not_look_at_a_record_that_has_ended),
		cmocka_unit_test(utf16_is_decoded_and_a_lone_surrogate_replaced),
		cmocka_unit_test(cr_ends_a_line_only_in_input_without_newlines),
		cmocka_unit_test(every_gzip_member_is_decoded),
		cmocka_unit_test(text_after_the_last_gzip_member_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}

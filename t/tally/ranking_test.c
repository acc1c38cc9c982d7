/*
 * The ranker, by example and against a plain count of seeded random samples.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "sys/memory.h"
#include "tally/ranking.h"

#include <cmocka.h>

#define ROUNDS 500
#define MOST_SAMPLES 60

/* In byte order. Some are prefixes of others, and some hold bytes that strcmp() gets wrong. */
static const struct text keys[] = {
	{ "", 0 },   { "\0", 1 }, { "a", 1 },	 { "a\0b", 3 }, { "a\0c", 3 },
	{ "aa", 2 }, { "b", 1 },  { "\x7f", 1 }, { "\x80", 1 }, { "\xff", 1 },
};

static unsigned seed = 11;

/* What is known of a key without the ranker. */
struct expected {
	struct totals totals;
	int arrival; /* from 1; 0 if it never came */
};

static size_t index_of(struct text key)
{
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (text_equal(keys[i], key))
			return i;
	fail_msg("a key that was never added");
	return 0;
}

/* Small amounts, so that ties are common. Returns the number of distinct keys. */
static size_t add_random(struct hashmap *groups, struct expected *expected)
{
	int distinct = 0;

	for (int left = rand_r(&seed) % MOST_SAMPLES; left; left--) {
		size_t key = (size_t)rand_r(&seed) % COUNT_OF(keys);
		struct totals more = { 1, (uint64_t)rand_r(&seed) % 3 };

		if (!expected[key].arrival)
			expected[key].arrival = ++distinct;
		expected[key].totals.samples += more.samples;
		expected[key].totals.weight += more.weight;
		assert_int_equal(ranking_add(groups, keys[key], more), expected[key].arrival - 1);
	}
	return (size_t)distinct;
}

/* The order that is checked is strict, so no group can be listed twice, nor be left out. */
static void check_round(bool by_weight, bool ties_by_key)
{
	struct expected expected[COUNT_OF(keys)] = { 0 };
	struct hashmap groups = { 0 };
	size_t distinct = add_random(&groups, expected);
	uint32_t *ids = ranking_sort(&groups, by_weight ? ranking_by_weight : ranking_by_samples,
				     ties_by_key ? ranking_by_key : NULL);
	uint64_t last_amount = UINT64_MAX;
	size_t last_tie = 0;

	assert_int_equal(groups.count, distinct);
	for (size_t rank = 0; rank < distinct; rank++) {
		size_t key = index_of(hashmap_key(&groups, ids[rank]));
		const struct totals *totals = &expected[key].totals;
		uint64_t amount = by_weight ? totals->weight : totals->samples;
		size_t tie = ties_by_key ? key : (size_t)expected[key].arrival;

		assert_memory_equal(ranking_totals(&groups, ids[rank]), totals, sizeof(*totals));
		assert_true(amount < last_amount || (amount == last_amount && tie > last_tie));
		last_amount = amount;
		last_tie = tie;
	}
	free(ids);
	hashmap_free(&groups);
}

static void the_largest_comes_first_and_ties_go_by_key(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++)
		check_round(round % 2, true);
}

static void without_a_tie_order_ties_go_by_arrival(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++)
		check_round(round % 2, false);
}

static void keys_without_totals_sort_by_their_bytes(void **state)
{
	struct hashmap groups = { 0 };
	uint32_t *ids;

	(void)state;
	for (size_t i = COUNT_OF(keys); i--;)
		hashmap_add(&groups, keys[i]);
	ids = ranking_sort(&groups, ranking_by_key, NULL);
	for (size_t rank = 0; rank < COUNT_OF(keys); rank++)
		assert_int_equal(index_of(hashmap_key(&groups, ids[rank])), rank);
	free(ids);
	hashmap_free(&groups);
}

static void a_sum_that_overflows_still_comes_first(void **state)
{
	const struct totals half = { UINT64_C(1) << 63, UINT64_C(1) << 63 };
	struct hashmap groups = { 0 };
	uint32_t huge, *ids;

	(void)state;
	ranking_add(&groups, TEXT("small"), (struct totals){ 1, 1 });
	ranking_add(&groups, TEXT("huge"), half);
	huge = ranking_add(&groups, TEXT("huge"), half);
	assert_int_equal(ranking_totals(&groups, huge)->samples, UINT64_MAX);
	assert_int_equal(ranking_totals(&groups, huge)->weight, UINT64_MAX);
	ids = ranking_sort(&groups, ranking_by_weight, NULL);
	assert_int_equal(ids[0], huge);
	free(ids);
	hashmap_free(&groups);
}

static void a_folded_line_counts_as_its_weight_in_samples(void **state)
{
	(void)state;
	assert_int_equal(totals_of(&(struct sample){ .weight = 7 }).samples, 1);
	assert_int_equal(totals_of(&(struct sample){ .weight = 7, .folded = true }).samples, 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_largest_comes_first_and_ties_go_by_key),
		cmocka_unit_test(without_a_tie_order_ties_go_by_arrival),
		cmocka_unit_test(keys_without_totals_sort_by_their_bytes),
		cmocka_unit_test(a_sum_that_overflows_still_comes_first),
		cmocka_unit_test(a_folded_line_counts_as_its_weight_in_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}

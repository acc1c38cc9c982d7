/*
 * The self-contained page, as a sink: it gathers samples and messages, and is then written once.
 * The samples of a session must arrive together.
 */
#pragma once

#include <stdio.h>

#include "profile/sample.h"
#include "profile/session.h"

struct html;

/* NULL in a build that cannot make pages. */
struct html *html_begin(struct error *error);
struct sink html_sink(struct html *html);

/* For the page of the run in that directory, beside which lies RUNS_INDEX. */
void html_link_to_index(struct html *html, const char *directory);

/* Writes the page for these sessions. Samples are matched to them by session number. */
int html_write(struct html *html, struct session *const *sessions, size_t count, FILE *out,
	       struct error *error);

/* Accepts NULL. */
void html_free(struct html *html);

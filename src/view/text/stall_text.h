/*
 * The paragraph that a person reads about one stall: a heading, and labelled lines.
 */
#pragma once

#include <stdio.h>

#include "profile/session.h"

#define NO_STALL "no stall was recorded"

/* Takes the width and the styles from the stream that the text will reach in the end. */
void stall_text_suit(FILE *destination);

void stall_text_print(FILE *out, const struct session *session, const struct incident *incident);

/* For a session that has no stall. was_blind says that the report will end with blind time. */
void stall_text_print_none(FILE *out, const struct session *session, bool was_blind);

/*
 * The time in which a stall could not have been recorded, as text and as JSON. Each function is
 * called once, after the input has been read, and drops the spans that it does not list.
 */
#pragma once

#include "profile/blindness.h"
#include "ui/json.h"

/* A sentence that starts with lead, then the reasons and the spans. Nothing without blind time. */
void blind_time_print(FILE *out, const char *lead, struct blindness *blindness);

#ifdef HAVE_JANSSON
/* An object with blind_ns and the members that go with it. */
json_t *blind_time_json(struct blindness *blindness);

/* The same members, in the object that is being written. */
void blind_time_write_json(struct json_writer *writer, struct blindness *blindness);
#endif

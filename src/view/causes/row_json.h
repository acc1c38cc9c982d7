/*
 * A row of causes as JSON, the same in the report and in the page.
 */
#pragma once

#include "ui/json.h"
#include "view/causes/rows.h"

#ifdef HAVE_JANSSON
json_t *cause_row_json(const struct cause_row *row);
#endif

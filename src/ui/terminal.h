/*
 * What the terminal behind a descriptor can show, if there is one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW };

/* 0 when fd is not a terminal. */
size_t terminal_columns(int fd);

/* The sequence that selects style: "" in a pipe, on a dumb terminal and under NO_COLOR. */
const char *terminal_style(int fd, enum style style);

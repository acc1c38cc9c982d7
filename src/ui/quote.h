/*
 * A command line as it would be typed into a shell, for --dry-run and for messages.
 */
#pragma once

#include "sys/args.h"

/* Appends the command as it would be typed, quoted for a shell and safe to show. */
void quote_command(const struct args *args, struct buffer *out);

/* Prints that line on standard output, as --dry-run does. */
void quote_print_command(const struct args *args);

/*
 * The options that choose running processes: --pid, --comm and --children.
 */
#pragma once

#include "cli/options.h"
#include "sys/hashmap.h"

#define PIDS_MAX 1024

extern const struct poptOption pid_option_table[];

/* Makes one word of "--pid 12 34", as $(pidof NAME) gives it. */
void pids_join_words(int *argc, const char **argv);

/* Adds the processes of a --pid to a set. Fails if one is not there. */
int pids_read_list(const char *list, int most, struct hashmap *chosen, struct error *error);
int pids_at(const struct hashmap *chosen, size_t index);

bool pids_are_given(void);

/* Sets list to "12,34", which lasts until exit; or to NULL if none of the options was given. */
int pids_choose(const char **list, struct error *error);

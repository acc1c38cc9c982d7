/*
 * Node.js, Java and Python: how each is told to write a perf map, and what that leaves behind.
 */
#pragma once

#include "symbols/build.h"
#include "sys/args.h"

enum runtime { RUNTIME_NONE, RUNTIME_NODE, RUNTIME_JAVA, RUNTIME_PYTHON, RUNTIME_COUNT };

/* Zeroed, no runtime is told anything. Its owner frees the environment. */
struct runtime_switches {
	struct args environment;  /* for the command */
	bool ours[RUNTIME_COUNT]; /* the user did not ask for that map */
	int64_t since_wall_ns;
};

/* Of a process that has mapped this file. A Python before 3.12 is none. */
enum runtime runtime_of_file(struct text path);

/* Why its code has no names, if it wrote no map. */
enum build_problem runtime_problem(enum runtime runtime);

void runtime_switches_make(struct runtime_switches *switches, const char *const *command);

/* Removes what the switches made one of the command's processes write. */
void runtime_switches_clean_up(const struct runtime_switches *switches, int pid);

/* Has a JVM write its map now, if it will. */
void runtime_ask_java(int pid);

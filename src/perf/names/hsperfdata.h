/*
 * The counters that a JVM publishes in /tmp/hsperfdata_USER/PID. The bytes are untrusted.
 */
#pragma once

#include "sys/text.h"

/* Whether they say that the JVM can be attached to. False if they are damaged, or do not tell. */
bool hsperfdata_allows_attach(struct text file);

/*
 * One datagram to a local service such as systemd or syslog, without waiting for it.
 */
#pragma once

#include "sys/text.h"

/* A path that starts with '@' is in the abstract namespace. */
bool local_socket_send(const char *path, struct text datagram);

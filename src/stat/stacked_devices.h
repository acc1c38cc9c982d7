/*
 * The network devices whose packets also cross another device of their namespace: a bridge or a
 * bond over its ports, a VLAN over its parent, and a veth pair that has both ends there.
 */
#pragma once

#include "sys/hashmap.h"

/* Adds the names of those in the process's namespace. Any namespace but ours needs CAP_SYS_ADMIN.
 */
bool stacked_devices_find(int pid, struct hashmap *names);

#include "stat/stacked_devices.h"

#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sys/files.h"

/* The kernel makes no datagram of a dump longer than this. */
#define DATAGRAM_BYTES 32768

struct device {
	char name[IF_NAMESIZE];
	bool is_stacked;
};

struct entry {
	int namespace_fd;
	int socket_fd;
};

static bool is_our_namespace(int fd)
{
	struct stat ours, theirs;

	return stat("/proc/self/ns/net", &ours) == 0 && fstat(fd, &theirs) == 0 &&
	       ours.st_ino == theirs.st_ino;
}

/* A socket stays in the namespace in which it was made, and only this thread enters that. */
static void *open_socket_inside(void *context)
{
	struct entry *entry = context;

	if (is_our_namespace(entry->namespace_fd) || setns(entry->namespace_fd, CLONE_NEWNET) == 0)
		entry->socket_fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	return NULL;
}

static int open_socket(int pid)
{
	struct entry entry = { .socket_fd = -1 };
	pthread_t thread;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/net", pid);
	entry.namespace_fd = open(path, O_RDONLY | O_CLOEXEC);
	if (entry.namespace_fd >= 0 && !pthread_create(&thread, NULL, open_socket_inside, &entry))
		pthread_join(thread, NULL);
	file_close(&entry.namespace_fd);
	return entry.socket_fd;
}

static void add_device(struct hashmap *devices, struct nlmsghdr *message)
{
	struct ifinfomsg *link = NLMSG_DATA(message);
	unsigned left = (unsigned)IFLA_PAYLOAD(message);
	bool parent_is_elsewhere = false;
	int master = 0, parent = 0;
	const char *name = "";
	struct device *device;

	for (struct rtattr *each = IFLA_RTA(link); RTA_OK(each, left); each = RTA_NEXT(each, left))
		if (each->rta_type == IFLA_IFNAME)
			name = RTA_DATA(each);
		else if (each->rta_type == IFLA_MASTER)
			memcpy(&master, RTA_DATA(each), sizeof(master));
		else if (each->rta_type == IFLA_LINK)
			memcpy(&parent, RTA_DATA(each), sizeof(parent));
		else if (each->rta_type == IFLA_LINK_NETNSID)
			parent_is_elsewhere = true;
	device = hashmap_entry(devices, HASHMAP_KEY(link->ifi_index));
	text_copy(text_of(name), device->name, sizeof(device->name));
	device->is_stacked |= parent && parent != link->ifi_index && !parent_is_elsewhere;
	if (master)
		((struct device *)hashmap_entry(devices, HASHMAP_KEY(master)))->is_stacked = true;
}

static bool read_devices(int fd, struct hashmap *devices)
{
	const struct {
		struct nlmsghdr head;
		struct ifinfomsg link;
	} request = { .head = { sizeof(request), RTM_GETLINK,
				.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP } };
	_Alignas(struct nlmsghdr) char bytes[DATAGRAM_BYTES];
	ssize_t got;

	if (send(fd, &request, sizeof(request), 0) < 0)
		return false;
	while ((got = recv(fd, bytes, sizeof(bytes), 0)) > 0) {
		size_t left = (size_t)got;

		for (struct nlmsghdr *each = (struct nlmsghdr *)bytes; NLMSG_OK(each, left);
		     each = NLMSG_NEXT(each, left)) {
			if (each->nlmsg_type != RTM_NEWLINK)
				return each->nlmsg_type == NLMSG_DONE;
			add_device(devices, each);
		}
	}
	return false;
}

bool stacked_devices_find(int pid, struct hashmap *names)
{
	struct hashmap devices = HASHMAP_OF(struct device);
	int fd = open_socket(pid);
	const bool is_known = fd >= 0 && read_devices(fd, &devices);

	for (size_t id = 0; is_known && id < devices.count; id++) {
		const struct device *device = hashmap_value(&devices, id);

		if (device->is_stacked)
			hashmap_add(names, text_of(device->name));
	}
	hashmap_free(&devices);
	file_close(&fd);
	return is_known;
}

#include "sys/local_socket.h"

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "sys/files.h"

bool local_socket_send(const char *path, struct text datagram)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t size = offsetof(struct sockaddr_un, sun_path) + strlen(path);
	int fd = size < sizeof(address) ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
	bool sent;

	text_copy(text_of(path), address.sun_path, sizeof(address.sun_path));
	if (path[0] == '@')
		address.sun_path[0] = '\0';
	sent = fd >= 0 && sendto(fd, datagram.bytes, datagram.length, MSG_DONTWAIT | MSG_NOSIGNAL,
				 (struct sockaddr *)&address, (socklen_t)size) >= 0;
	file_close(&fd);
	return sent;
}

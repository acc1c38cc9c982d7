#include "sys/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

static sigset_t original_mask;
static bool mask_changed;

sigset_t signals_block_list(const int *numbers)
{
	sigset_t set;

	sigemptyset(&set);
	for (; *numbers; numbers++)
		sigaddset(&set, *numbers);
	sigprocmask(SIG_BLOCK, &set, mask_changed ? NULL : &original_mask);
	mask_changed = true;
	return set;
}

int signals_open_list(const int *numbers, struct error *error)
{
	const sigset_t set = signals_block_list(numbers);
	int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

	return fd < 0 ? error_errno(error, "cannot receive signals") : fd;
}

int signals_next(int fd)
{
	struct signalfd_siginfo info;

	return read(fd, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

void signals_survive_failed_writes(void)
{
	signals_block(SIGPIPE, SIGXFSZ);
}

void signals_restore(void)
{
	if (mask_changed)
		sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

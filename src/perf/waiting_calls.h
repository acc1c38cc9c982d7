/*
 * The system calls in which a thread can wait for its next piece of work, and from which it returns
 * without a sleep if there is some. The numbers are those of our own architecture.
 */
#pragma once

#include <sys/syscall.h>

/* clang-format off */
static const int polling_calls[] = {
	SYS_epoll_pwait,
#ifdef SYS_epoll_pwait2
	SYS_epoll_pwait2,
#endif
#ifdef SYS_epoll_wait
	SYS_epoll_wait,
#endif
#ifdef SYS_poll
	SYS_poll,
#endif
#ifdef SYS_ppoll
	SYS_ppoll, SYS_pselect6,
#endif
#ifdef SYS_ppoll_time64
	SYS_ppoll_time64, SYS_pselect6_time64,
#endif
#ifdef SYS__newselect
	SYS__newselect,
#elif defined(SYS_select)
	SYS_select,
#endif
};

static const int receiving_calls[] = {
	SYS_read, SYS_recvfrom, SYS_recvmsg, SYS_accept4,
#ifdef SYS_accept
	SYS_accept,
#endif
#ifdef SYS_recvmmsg
	SYS_recvmmsg, SYS_mq_timedreceive,
#endif
#ifdef SYS_io_uring_enter
	SYS_io_uring_enter,
#endif
};
/* clang-format on */

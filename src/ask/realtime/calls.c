#include "ask/realtime/calls.h"

#include <sys/syscall.h>

/* clang-format off */
#define CALL(name, role) { #name, SYS_##name, role }
/* clang-format on */

/* Those that every architecture has come first. */
static const struct call calls[] = {
	CALL(getpid, CALL_HARMLESS),
	CALL(gettid, CALL_HARMLESS),
	CALL(getppid, CALL_HARMLESS),
	CALL(getuid, CALL_HARMLESS),
	CALL(geteuid, CALL_HARMLESS),
	CALL(getcpu, CALL_HARMLESS),
	CALL(getrusage, CALL_HARMLESS),
	CALL(rt_sigreturn, CALL_HARMLESS),
	CALL(rt_sigprocmask, CALL_SIGNAL_MASK),
	CALL(write, CALL_WRITE),
	CALL(writev, CALL_WRITE),
	CALL(pwrite64, CALL_WRITE),
	CALL(pwritev, CALL_WRITE),
	CALL(pwritev2, CALL_WRITE),
	CALL(sendto, CALL_SEND),
	CALL(sendmsg, CALL_SEND),
	CALL(sendmmsg, CALL_SEND),
	CALL(read, CALL_READ),
	CALL(readv, CALL_READ),
	CALL(pread64, CALL_READ),
	CALL(preadv, CALL_READ),
	CALL(preadv2, CALL_READ),
	CALL(recvfrom, CALL_RECEIVE),
	CALL(recvmsg, CALL_RECEIVE),
	CALL(accept4, CALL_RECEIVE),
	CALL(openat, CALL_FILE),
	CALL(fsync, CALL_FILE),
	CALL(fdatasync, CALL_FILE),
	CALL(sync, CALL_FILE),
	CALL(syncfs, CALL_FILE),
	CALL(msync, CALL_FILE),
	CALL(fallocate, CALL_FILE),
	CALL(faccessat, CALL_FILE),
	CALL(unlinkat, CALL_FILE),
	CALL(renameat2, CALL_FILE),
	CALL(mkdirat, CALL_FILE),
	CALL(getdents64, CALL_FILE),
	CALL(flock, CALL_FILE),
	CALL(epoll_pwait, CALL_POLL),
	CALL(sched_yield, CALL_YIELD),
	CALL(munmap, CALL_MAP),
	CALL(mremap, CALL_MAP),
	CALL(mprotect, CALL_MAP),
	CALL(madvise, CALL_MAP),
	CALL(mlock, CALL_MAP),
	CALL(mlock2, CALL_MAP),
	CALL(munlock, CALL_MAP),
	CALL(mlockall, CALL_MAP),
	CALL(brk, CALL_HEAP),
	CALL(clone, CALL_CLONE),
	CALL(execve, CALL_CLONE),
	CALL(waitid, CALL_CHILD),
	CALL(ioctl, CALL_OTHER),
	CALL(sched_setaffinity, CALL_MOVE),
	CALL(connect, CALL_OTHER),
#ifdef SYS_clock_gettime
	CALL(clock_gettime, CALL_HARMLESS),
#endif
#ifdef SYS_clock_gettime64
	CALL(clock_gettime64, CALL_HARMLESS),
#endif
#ifdef SYS_gettimeofday
	CALL(gettimeofday, CALL_HARMLESS),
#endif
#ifdef SYS_timerfd_settime
	CALL(timerfd_settime, CALL_SET_TIMER),
#endif
#ifdef SYS_timerfd_settime64
	CALL(timerfd_settime64, CALL_SET_TIMER),
#endif
#ifdef SYS_recvmmsg
	CALL(recvmmsg, CALL_RECEIVE),
#endif
#ifdef SYS_accept
	CALL(accept, CALL_RECEIVE),
#endif
#ifdef SYS_open
	CALL(open, CALL_FILE),
#endif
#ifdef SYS_openat2
	CALL(openat2, CALL_FILE),
#endif
#ifdef SYS_creat
	CALL(creat, CALL_FILE),
#endif
#ifdef SYS_ftruncate
	CALL(ftruncate, CALL_FILE),
#endif
#ifdef SYS_stat
	CALL(stat, CALL_FILE),
#endif
#ifdef SYS_lstat
	CALL(lstat, CALL_FILE),
#endif
#ifdef SYS_access
	CALL(access, CALL_FILE),
#endif
#ifdef SYS_statx
	CALL(statx, CALL_FILE),
#endif
#ifdef SYS_unlink
	CALL(unlink, CALL_FILE),
#endif
#ifdef SYS_rename
	CALL(rename, CALL_FILE),
#endif
#ifdef SYS_renameat
	CALL(renameat, CALL_FILE),
#endif
#ifdef SYS_mkdir
	CALL(mkdir, CALL_FILE),
#endif
#ifdef SYS_sendfile
	CALL(sendfile, CALL_FILE),
#endif
#ifdef SYS_poll
	CALL(poll, CALL_POLL),
#endif
#ifdef SYS_ppoll
	CALL(ppoll, CALL_POLL),
#endif
#ifdef SYS_ppoll_time64
	CALL(ppoll_time64, CALL_POLL),
#endif
#ifdef SYS_select
	CALL(select, CALL_POLL),
#endif
#ifdef SYS__newselect
	CALL(_newselect, CALL_POLL),
#endif
#ifdef SYS_pselect6
	CALL(pselect6, CALL_POLL),
#endif
#ifdef SYS_pselect6_time64
	CALL(pselect6_time64, CALL_POLL),
#endif
#ifdef SYS_epoll_wait
	CALL(epoll_wait, CALL_POLL),
#endif
#ifdef SYS_epoll_pwait2
	CALL(epoll_pwait2, CALL_POLL),
#endif
#ifdef SYS_nanosleep
	CALL(nanosleep, CALL_SLEEP),
#endif
#ifdef SYS_clock_nanosleep
	CALL(clock_nanosleep, CALL_CLOCK_SLEEP),
#endif
#ifdef SYS_clock_nanosleep_time64
	CALL(clock_nanosleep_time64, CALL_CLOCK_SLEEP),
#endif
#ifdef SYS_futex
	CALL(futex, CALL_FUTEX),
#endif
#ifdef SYS_futex_time64
	CALL(futex_time64, CALL_FUTEX),
#endif
#ifdef SYS_mmap
	CALL(mmap, CALL_MAP),
#endif
#ifdef SYS_mmap2
	CALL(mmap2, CALL_MAP),
#endif
#ifdef SYS_shmat
	CALL(shmat, CALL_MAP),
#endif
#ifdef SYS_shmdt
	CALL(shmdt, CALL_MAP),
#endif
#ifdef SYS_clone3
	CALL(clone3, CALL_CLONE),
#endif
#ifdef SYS_fork
	CALL(fork, CALL_CLONE),
#endif
#ifdef SYS_vfork
	CALL(vfork, CALL_CLONE),
#endif
#ifdef SYS_wait4
	CALL(wait4, CALL_CHILD),
#endif
#ifdef SYS_io_uring_enter
	CALL(io_uring_enter, CALL_OTHER),
#endif
#ifdef SYS_mq_timedreceive
	CALL(mq_timedreceive, CALL_OTHER),
#endif
#ifdef SYS_mq_timedsend
	CALL(mq_timedsend, CALL_OTHER),
#endif
#ifdef SYS_rt_sigtimedwait
	CALL(rt_sigtimedwait, CALL_OTHER),
#endif
};

struct call call_of(int number)
{
	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (calls[i].number == number)
			return calls[i];
	return (struct call){ .number = number };
}

void calls_filter(enum call_role role, struct buffer *filter)
{
	const char *lead = "(";

	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		if (calls[i].role != role)
			continue;
		buffer_printf(filter, "%sid == %d", lead, calls[i].number);
		lead = " || ";
	}
	buffer_append_byte(filter, ')');
}

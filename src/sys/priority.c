#include "sys/priority.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/memory.h"

/* The inode number that the kernel gives its first PID namespace. */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

#define FAIR_SERVER_SINCE "6.12"
#define FAIR_SERVER_RUNTIME_NS (50 * MILLISECOND_NS)

#if defined(__x86_64__)
#define OUR_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__i386__)
#define OUR_ARCHITECTURE AUDIT_ARCH_I386
#elif defined(__aarch64__)
#define OUR_ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__ARMEL__)
#define OUR_ARCHITECTURE AUDIT_ARCH_ARM
#elif defined(__riscv) && __riscv_xlen == 64
#define OUR_ARCHITECTURE AUDIT_ARCH_RISCV64
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#define OUR_ARCHITECTURE AUDIT_ARCH_PPC64LE
#elif defined(__s390x__)
#define OUR_ARCHITECTURE AUDIT_ARCH_S390X
#else
#define OUR_ARCHITECTURE 0 /* matches nothing, so the filter lets every call through */
#endif

int priority_set_realtime(pid_t pid, int priority)
{
	return sched_setscheduler(pid, SCHED_FIFO, &(struct sched_param){ priority });
}

int priority_own(void)
{
	struct sched_param parameters = { 0 };

	sched_getparam(0, &parameters);
	return parameters.sched_priority;
}

bool priority_is_realtime(pid_t pid)
{
	int policy = sched_getscheduler(pid) & ~SCHED_RESET_ON_FORK;

	return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

int priority_raise(void)
{
	int highest = sched_get_priority_max(SCHED_FIFO);
	struct rlimit limit;

	if (priority_set_realtime(0, highest) == 0)
		return highest;
	if (getrlimit(RLIMIT_RTPRIO, &limit) == 0 && limit.rlim_cur < (rlim_t)highest &&
	    priority_set_realtime(0, (int)limit.rlim_cur) == 0)
		return (int)limit.rlim_cur;
	return 0;
}

int priority_set_normal(pid_t pid, int nice)
{
	setpriority(PRIO_PROCESS, (id_t)pid, nice);
	return sched_setscheduler(pid, SCHED_OTHER, &(struct sched_param){ 0 });
}

int priority_set_idle(pid_t pid)
{
	return sched_setscheduler(pid, SCHED_IDLE, &(struct sched_param){ 0 });
}

/* From now on that call only returns the errno; 0 is success. */
static int disable_system_call(unsigned number, unsigned result, bool may_drop_privileges)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OUR_ARCHITECTURE, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | result),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { COUNT_OF(steps), steps };

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
		return 0;

	/* Without CAP_SYS_ADMIN a filter needs no_new_privs, which cancels file capabilities. */
	if (errno != EACCES || !may_drop_privileges || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int priority_forbid_moving(bool may_drop_privileges)
{
	return disable_system_call(SYS_sched_setaffinity, 0, may_drop_privileges);
}

/* Without CAP_SYS_ADMIN this fails, and so would setns(). */
void priority_forbid_entering_namespaces(void)
{
	disable_system_call(SYS_setns, EPERM, false);
}

bool priority_has_capability(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(capability)].effective & (unsigned)CAP_TO_MASK(capability);
}

bool priority_in_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != INITIAL_PID_NAMESPACE;
}

bool priority_kernel_is_realtime(void)
{
	struct utsname kernel;

	return uname(&kernel) == 0 &&
	       (strstr(kernel.version, "PREEMPT_RT") || strstr(kernel.version, "PREEMPT RT"));
}

static bool read_fair_server(int cpu, const char *setting, int64_t *value_ns)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/kernel/debug/sched/fair_server/cpu%d/%s", cpu, setting);
	return file_read_int(path, value_ns);
}

struct normal_share priority_normal_share(int cpu)
{
	struct normal_share share = { .fair_server = true };
	int64_t runtime_us, period_us;
	char release[128] = "";

	if (read_fair_server(cpu, "runtime", &share.runtime_ns) &&
	    read_fair_server(cpu, "period", &share.period_ns))
		return share;

	/* The fair server takes no notice of the sysctls, which are still there. */
	file_peek(release, sizeof(release), "/proc/sys/kernel/osrelease");
	if (strverscmp(release, FAIR_SERVER_SINCE) >= 0)
		return (struct normal_share){ true, true, FAIR_SERVER_RUNTIME_NS, SECOND_NS };
	if (!file_read_int("/proc/sys/kernel/sched_rt_runtime_us", &runtime_us) || runtime_us < 0 ||
	    !file_read_int("/proc/sys/kernel/sched_rt_period_us", &period_us))
		return (struct normal_share){ 0 };
	return (struct normal_share){ .runtime_ns = (period_us - runtime_us) * MICROSECOND_NS,
				      .period_ns = period_us * MICROSECOND_NS };
}

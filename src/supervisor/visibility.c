#include "supervisor/visibility.h"

#include "sys/files.h"
#include "sys/kallsyms.h"
#include "ui/log.h"

#define WITHOUT_ADDRESSES                                                                          \
	"/proc/kallsyms gives no addresses, so kernel functions have no names, and verdicts lack " \
	"timer handlers, stacks at ticks, kernel mechanisms and freezing"

const struct hidden_facts *visibility_of_kernel(void)
{
	static const struct hidden_facts from_all = { WITHOUT_ADDRESSES,
						      "sysctl kernel.kptr_restrict=1" };
	static const struct hidden_facts from_us = {
		WITHOUT_ADDRESSES,
		"run as root or grant CAP_SYSLOG, on a kernel with CONFIG_KALLSYMS"
	};
	int64_t level;

	if (kallsyms_has_addresses())
		return NULL;
	return file_read_int(KPTR_RESTRICT, &level) && level >= 2 ? &from_all : &from_us;
}

const struct hidden_facts *visibility_of_cgroups(void)
{
	static const struct hidden_facts outside = {
		"inside a cgroup namespace, verdicts lack the CPU quotas and weights of tasks outside it",
		"run on the host, or share its namespace (docker run --cgroupns=host)"
	};
	char lines[4096];

	/* Pid 2 is kthreadd, in the root cgroup. A path outside our namespace begins with "/..". */
	return text_contains(file_peek(lines, sizeof(lines), "/proc/2/cgroup"), ":/..") ? &outside :
											  NULL;
}

static void warn_of(const struct hidden_facts *hidden)
{
	if (hidden)
		log_warning("%s; %s", hidden->loss, hidden->fix);
}

void visibility_warn(void)
{
	warn_of(visibility_of_kernel());
	warn_of(visibility_of_cgroups());
}

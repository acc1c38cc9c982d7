#include "sys/interrupts.h"

#include <glob.h>

#include "sys/files.h"

#define INTERRUPTS_NAMED 4

/* Where it is delivered now; or, if the kernel does not say, where it may be. */
static cpu_set_t interrupt_cpus(int irq)
{
	char path[64];
	cpu_set_t cpus;

	snprintf(path, sizeof(path), "/proc/irq/%d/effective_affinity_list", irq);
	cpus = cpus_listed_in(path);
	snprintf(path, sizeof(path), "/proc/irq/%d/smp_affinity_list", irq);
	return CPU_COUNT(&cpus) ? cpus : cpus_listed_in(path);
}

int interrupts_list(const cpu_set_t *cpus, struct buffer *names)
{
	int count = 0, irq;
	glob_t found;

	if (glob("/proc/irq/[0-9]*", 0, NULL, &found) != 0)
		return -1;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char room[64];
		struct text device;
		cpu_set_t hit;

		if (!text_to_int(text_basename(text_of(found.gl_pathv[i])), &irq))
			continue;
		device =
			text_trim(file_peek(room, sizeof(room), "/sys/kernel/irq/%d/actions", irq));
		hit = interrupt_cpus(irq);
		CPU_AND(&hit, &hit, cpus);
		if (!CPU_COUNT(&hit) || (device.bytes && !device.length))
			continue;
		if (++count <= INTERRUPTS_NAMED)
			buffer_printf(names, "%sirq %d (%.*s) on cpu %s", count > 1 ? ", " : "",
				      irq, TEXT_ARGS(device.bytes ? device : TEXT("?")),
				      cpus_format(&hit).string);
	}
	if (count > INTERRUPTS_NAMED)
		buffer_printf(names, " and %d more", count - INTERRUPTS_NAMED);
	globfree(&found);
	return count;
}

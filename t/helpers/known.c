/*
 * Workloads whose answer is known, each in a function that the tests look for by name.
 * Usage: known calls|pages|syscalls|spin|sleeps|pipes COUNT, or known talk PORT
 */
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Neither inlined, cloned nor merged with its like, so that each is on the stack by its name. */
#ifdef __clang__
#define APART __attribute__((noinline, disable_tail_calls))
#else
#define APART __attribute__((noipa, optimize("no-optimize-sibling-calls", "no-omit-frame-pointer")))
#endif

static volatile long sink;

APART void counted_function(void)
{
	sink++;
}

APART void never_called(void)
{
	sink--;
}

APART static void frequent_caller(long count)
{
	while (count--)
		counted_function();
}

APART static void rare_caller(long count)
{
	while (count--)
		counted_function();
}

APART static void make_calls(long count)
{
	frequent_caller(count - count / 4);
	rare_caller(count / 4);
}

APART static void touch_pages(long count)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t bytes = (size_t)count * page;
	char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		exit(1);
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < bytes; offset += page)
		memory[offset] = 1;
}

/* Half of them ask about process 1, for a filter to pick. */
APART static void make_syscalls(long count)
{
	while (count--)
		syscall(SYS_getpgid, count % 2);
}

/* For so many milliseconds of CPU time. */
APART static void spin_in_user_code(long count)
{
	while (clock() < count * (CLOCKS_PER_SEC / 1000))
		for (int i = 0; i < 1000000; i++)
			sink++;
}

/* 20 ms each */
APART static void take_naps(long count)
{
	while (count--)
		nanosleep(&(struct timespec){ .tv_nsec = 20000000 }, NULL);
}

APART static void make_pipes(long count)
{
	for (int ends[2]; count-- && pipe(ends) == 0;) {
		close(ends[0]);
		close(ends[1]);
	}
}

/* Sends itself one byte over loopback, and waits for it for at most 20 s. */
APART static void talk(long port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons((uint16_t)port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	int client = socket(AF_INET, SOCK_STREAM, 0);
	char byte;

	alarm(20);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 1) < 0 ||
	    connect(client, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    write(client, "!", 1) != 1 || read(accept(listener, NULL, NULL), &byte, 1) != 1)
		exit(1);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} workloads[] = {
		{ "calls", make_calls },
		{ "pages", touch_pages },
		{ "syscalls", make_syscalls },
		{ "spin", spin_in_user_code },
		{ "sleeps", take_naps },
		{ "pipes", make_pipes },
		{ "talk", talk },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(workloads) / sizeof(*workloads); i++)
		if (!strcmp(argv[1], workloads[i].name)) {
			workloads[i].run(strtol(argv[2], NULL, 10));
			return 0;
		}
	fputs("usage: known calls|pages|syscalls|spin|sleeps|pipes COUNT, or known talk PORT\n",
	      stderr);
	return 2;
}

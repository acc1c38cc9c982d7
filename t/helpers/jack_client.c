/*
 * jack_client SERVER CYCLES EVERY TROUBLE_US: a client of jackd whose callback is too slow once in
 * so many. It prints "TID FROM_NS TO_NS 1" for each of those, and "cycles TID COUNT PERIOD_NS".
 */
#include <err.h>
#include <jack/jack.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "now.h"

#define MOST_NOTED 1000
#define LONGEST_TROUBLE_US 500000

static volatile long cycle;
static long every;
static int64_t trouble_ns, noted_ns[MOST_NOTED][2];
static int tid, count;

__attribute__((noinline)) void render_reverb(int64_t end_ns)
{
	while (now_ns() < end_ns)
		for (volatile int i = 0; i < 2000; i++)
			;
}

static int process(jack_nframes_t frames, void *unused)
{
	int64_t from_ns = now_ns();

	(void)frames, (void)unused;
	if (!cycle++) {
		tid = gettid();
		prctl(PR_SET_NAME, "client");
	}
	if (cycle % every || count == MOST_NOTED)
		return 0;
	render_reverb(from_ns + trouble_ns);
	noted_ns[count][0] = from_ns;
	noted_ns[count++][1] = now_ns();
	return 0;
}

int main(int argc, char **argv)
{
	jack_client_t *client;

	if (argc != 5 || (every = atol(argv[3])) < 1 || atol(argv[4]) > LONGEST_TROUBLE_US)
		errx(2, "give SERVER CYCLES EVERY TROUBLE_US");
	trouble_ns = atoll(argv[4]) * 1000;
	client = jack_client_open("slow", JackNoStartServer | JackServerName, NULL, argv[1]);
	if (!client || jack_set_process_callback(client, process, NULL) || jack_activate(client))
		errx(1, "cannot join %s", argv[1]);
	alarm(120);
	while (cycle < atol(argv[2]))
		usleep(10000);
	jack_deactivate(client);
	for (int i = 0; i < count; i++)
		printf("%d %lld %lld 1\n", tid, (long long)noted_ns[i][0],
		       (long long)noted_ns[i][1]);
	printf("cycles %d %ld %lld\n", tid, cycle,
	       1000000000LL * jack_get_buffer_size(client) / jack_get_sample_rate(client));
	return jack_client_close(client);
}

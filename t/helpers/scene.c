/*
 * scene MILLISECONDS: a make-believe audio engine with varied stacks, in user space and in the
 * kernel, for flame graphs of a real recording.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Whatever CFLAGS say, each function must keep its name and its frame. */
#ifdef __clang__
#pragma clang optimize off
#else
#pragma GCC optimize("O0")
#endif

#define BLOCK_FRAMES 4096
#define VOICES 12

static float block[BLOCK_FRAMES], voice[BLOCK_FRAMES];
static int noise_fd, device_fds[2];

static void resample(float step)
{
	for (int i = 0; i < BLOCK_FRAMES; i++)
		voice[i] = (float)(i % 64) * step;
}

static void apply_envelope(void)
{
	for (int i = 0; i < BLOCK_FRAMES; i += 2)
		voice[i] *= (float)i / BLOCK_FRAMES;
}

static void mix_voice(int number)
{
	resample((float)number / VOICES);
	apply_envelope();
	for (int i = 0; i < BLOCK_FRAMES; i++)
		block[i] += voice[i];
}

static void butterfly(float *values, int count)
{
	for (int i = 0; i < count; i++)
		values[i] = (values[i] + values[count + i]) / 2;
}

static void transform(float *values, int count)
{
	if (count > 64) {
		transform(values, count / 2);
		transform(values + count / 2, count / 2);
	}
	butterfly(values, count / 2);
}

static void add_reverb(void)
{
	for (int pass = 0; pass < 4; pass++)
		transform(block, BLOCK_FRAMES);
}

static void add_dither(void)
{
	if (read(noise_fd, voice, sizeof(voice)) < 0)
		abort();
}

static void render_block(void)
{
	for (int number = 0; number < VOICES; number++)
		mix_voice(number);
	add_reverb();
	add_dither();
}

static void load_instrument(void)
{
	size_t size = 8 * sizeof(block);
	char *table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (table == MAP_FAILED)
		abort();
	for (size_t at = 0; at < size; at += 512)
		table[at] = 1;
	munmap(table, size);
}

static void play_block(void)
{
	if (write(device_fds[1], block, sizeof(block)) < 0 ||
	    read(device_fds[0], block, sizeof(block)) < 0)
		abort();
}

int main(int argc, char **argv)
{
	clock_t end = (argc > 1 ? strtol(argv[1], NULL, 10) : 0) * (CLOCKS_PER_SEC / 1000);

	noise_fd = open("/dev/urandom", O_RDONLY);
	if (noise_fd < 0 || pipe(device_fds) < 0)
		return EXIT_FAILURE;
	while (clock() < end) {
		load_instrument();
		render_block();
		play_block();
	}
	return EXIT_SUCCESS;
}

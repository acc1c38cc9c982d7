#include "sys/idle_states.h"

#include "sys/files.h"

static struct text peek(char *room, size_t size, int number, const char *file)
{
	return text_trim(file_peek(room, size, "/sys/devices/system/cpu/cpu0/cpuidle/state%d/%s",
				   number, file));
}

bool idle_state_read(int number, struct idle_state *state)
{
	char room[64];

	*state = (struct idle_state){ .number = number };
	text_copy(peek(room, sizeof(room), number, "name"), state->name, sizeof(state->name));
	state->is_disabled = text_is(peek(room, sizeof(room), number, "disable"), "1");
	return text_to_int(peek(room, sizeof(room), number, "latency"), &state->exit_us);
}

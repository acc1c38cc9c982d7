#include "symbols/disassembly.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sys/args.h"
#include "sys/child.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/workspace.h"

#define TIMEOUT_NS MINUTE_NS
#define OUTPUT_MOST_BYTES ((size_t)64 << 20)

static int run_objdump(const struct args *args, int program_fd, struct buffer *output,
		       struct error *error)
{
	static const char *const environment[] = { "LC_ALL=C", "DEBUGINFOD_URLS=", NULL };
	struct child_plan plan = { args->argv, .environment = environment,
				   .keep_fds = { program_fd } };
	struct unnamed_file file = { 0 };
	struct child child = { 0 };
	int result = unnamed_file_create(&file, NULL, error);

	plan.out = (struct child_stream){ CHILD_FD, file.fd };
	if (result == 0)
		result = child_start(&child, &plan, error);
	if (result == 0 && !child_wait(&child, clock_now_ns() + TIMEOUT_NS))
		child_abandon(&child);
	child_release(&child);
	if (result == 0)
		result = child_result(&child, args->argv[0], error);
	if (result == 0)
		result = file_load(file.path, OUTPUT_MOST_BYTES, output, error);
	unnamed_file_close(&file);
	return result;
}

/* An instruction's line is "  ADDRESS:\tTEXT". */
static void parse(struct disassembly *disassembly)
{
	for (struct text rest = buffer_text(&disassembly->output); rest.length;) {
		struct text line = text_cut(&rest, '\n');
		uint64_t address;

		if (text_to_hex(text_trim(text_cut(&line, ':')), &address) &&
		    text_skip(&line, "\t") &&
		    (!disassembly->count ||
		     address > disassembly->instructions[disassembly->count - 1].address))
			*MEMORY_PUSH(disassembly->instructions, disassembly->count,
				     disassembly->capacity) =
				(struct instruction){ address, text_trim(line) };
	}
}

int disassembly_read(struct disassembly *disassembly, const char *objdump, int program_fd,
		     uint64_t start, uint64_t end, struct error *error)
{
	struct args args = { 0 };
	int result;

	args_add(&args, objdump ?: "objdump", "--disassemble", "--demangle", "--no-show-raw-insn");
	args_printf(&args, "--start-address=0x%" PRIx64, start);
	args_printf(&args, "--stop-address=0x%" PRIx64, end);
	args_printf(&args, "/proc/self/fd/%d", program_fd);
	result = run_objdump(&args, program_fd, &disassembly->output, error);
	args_free(&args);
	if (result < 0)
		return -1;

	/* ARM's operands follow a tab. */
	for (char *at = disassembly->output.bytes;
	     at && at < text_end(buffer_text(&disassembly->output)); at++)
		if (*at == '\t' && at > disassembly->output.bytes && at[-1] != ':')
			*at = ' ';
	parse(disassembly);
	return disassembly->count ? 0 : error_set(error, "objdump printed no instruction");
}

void disassembly_free(struct disassembly *disassembly)
{
	buffer_free(&disassembly->output);
	free(disassembly->instructions);
}

/*
 * The readers of perf maps and of ELF files, on generated and on damaged input.
 */
#include <elf.h>
#include <sys/param.h>

#include "../helpers/unit.h"
#include "symbols/calls.h"
#include "symbols/elf_files.h"
#include "symbols/elf_symbols.h"
#include "symbols/function_ranges.h"
#include "symbols/perf_map.h"
#include "sys/files.h"

#define ROUNDS 300
#define ENTRIES 12
#define SPACE 200

static void a_map_names_an_address_unless_it_has_two_names(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		char expected[2 * SPACE] = { 0 };
		struct perf_map map = { 0 };

		for (int entry = 0; entry < ENTRIES; entry++) {
			unsigned start = random_below(SPACE), size = random_below(SPACE / 8);
			char name = (char)('a' + random_below(3));

			buffer_printf(&map.text,
				      entry % 2 ? "0x%08x 0x%x %c ()\r\n" : "%x %x %c ()\n", start,
				      size, name);
			buffer_append(&map.text, random_below(4) ? TEXT("") : TEXT("stray line\n"));
			for (unsigned at = start; at < start + size; at++)
				expected[at] =
					(char)(expected[at] && expected[at] != name ? '?' : name);
		}
		buffer_append(&map.text, TEXT("0 ffff half a li"));
		perf_map_parse(&map);
		for (size_t at = 0; at < sizeof(expected); at++) {
			const char whole[] = { expected[at], ' ', '(', ')', '\0' };

			assert_text_equal(perf_map_name(&map, at),
					  text_of(expected[at] == '?' ? "" : whole));
		}
		perf_map_free(&map);
	}
}

static void open_self(struct elf_image *image)
{
	int fd = elf_files_open(NULL, "/proc/self/exe", image);

	assert_true(fd >= 0);
	file_close(&fd);
}

static void ids_are_equal_as_perf_cuts_and_pads_them(void **state)
{
	const struct build_id whole = build_id_of_bytes(TEXT("0123456789abcdefghijklmn"));
	const struct build_id cut = build_id_of_bytes(TEXT("0123456789abcdefghij"));
	const struct build_id md5 = build_id_of_bytes(TEXT("0123456789abcdef"));
	const struct build_id padded = build_id_of_bytes(TEXT("0123456789abcdef\0\0\0\0"));
	const struct build_id none = { "" };

	(void)state;
	assert_true(build_id_equal(&whole, &cut));
	assert_true(build_id_equal(&md5, &padded));
	assert_false(build_id_equal(&md5, &cut));
	assert_false(build_id_equal(&none, &none));
}

/* Profiles hold these. */
static void a_checksum_never_changes(void **state)
{
	const struct {
		Elf64_Ehdr file;
		Elf64_Phdr segment;
		char code[11];
	} file = { { .e_phoff = sizeof(Elf64_Ehdr), .e_phnum = 1 },
		   { PT_LOAD, .p_offset = offsetof(__typeof__(file), code), .p_filesz = 11 },
		   "0123456789" };

	(void)state;
	assert_string_equal(elf_image_id(&(struct elf_image){ BYTES_OF(file), true }).string,
			    "sum:b42f4b84007232e6");
}

#define CODE_OFFSET 0x100
#define CODE_ADDRESS 0x10100

/* The call that returns to that place in the code, were the code all that a file has. */
static void assert_call(int machine, struct text code, size_t place, enum call_kind kind,
			uint64_t target)
{
	char bytes[2 * CODE_OFFSET] = { 0 };
	const struct {
		Elf64_Ehdr file;
		Elf64_Phdr segment;
	} headers = { { .e_ident[EI_DATA] = ELFDATA2LSB,
			.e_machine = (Elf64_Half)machine,
			.e_phoff = sizeof(Elf64_Ehdr),
			.e_phnum = 1 },
		      { PT_LOAD, PF_X, CODE_OFFSET, CODE_ADDRESS, .p_filesz = code.length } };
	struct call call;

	if (BYTE_ORDER != LITTLE_ENDIAN)
		skip();
	memcpy(bytes, &headers, sizeof(headers));
	memcpy(bytes + CODE_OFFSET, code.bytes, code.length);
	call = call_before(&(struct elf_image){ BYTES_OF(bytes), true }, CODE_OFFSET + place);
	assert_int_equal(call.kind, kind);
	assert_int_equal(call.target, target);
}

static void x86_calls_are_read_backwards(void **state)
{
	const struct text code = TEXT("\xe8\x0b\0\0\0"	     /* 0: call 16 */
				      "\xe8\xf6\xff\xff\xff" /* 5: call 0 */
				      "\xff\xd0"	     /* 10: call *%rax */
				      "\xff\x54\x24\x08"     /* 12: call *8(%rsp) */
				      "\xff\x25\0\x10\0\0"); /* 16: jmp *0x1000(%rip) */

	(void)state;
	assert_call(EM_X86_64, code, 5, CALL_BY_SLOT, CODE_ADDRESS + 22 + 0x1000);
	assert_call(EM_X86_64, code, 10, CALL_DIRECT, CODE_OFFSET);
	assert_call(EM_X86_64, code, 12, CALL_INDIRECT, 0);
	assert_call(EM_X86_64, code, 16, CALL_INDIRECT, 0);
	assert_call(EM_X86_64, code, 22, CALL_NONE, 0);
	assert_call(EM_RISCV, code, 10, CALL_UNKNOWN, 0);
}

static void arm64_calls_are_read_backwards(void **state)
{
	const uint32_t code[] = {
		0x94000003, /* 0: bl 12 */
		0x97ffffff, /* 4: bl 0 */
		0xd63f0100, /* 8: blr x8 */
		0x90000110, /* 12: adrp x16, 0x20000 further on */
		0xf9400e11, /* 16: ldr x17, [x16, 24] */
	};

	(void)state;
	assert_call(EM_AARCH64, BYTES_OF(code), 4, CALL_BY_SLOT, 0x30000 + 24);
	assert_call(EM_AARCH64, BYTES_OF(code), 8, CALL_DIRECT, CODE_OFFSET);
	assert_call(EM_AARCH64, BYTES_OF(code), 12, CALL_INDIRECT, 0);
	assert_call(EM_AARCH64, BYTES_OF(code), 16, CALL_NONE, 0);
}

/* Its own memory is of just its length, so that a sanitizer sees any step beyond. */
static void a_damaged_file_is_read_within_its_bounds(void **state)
{
	struct function_ranges functions = { 0 };
	struct elf_image whole;

	(void)state;
	open_self(&whole);
	for (int round = 0; round < ROUNDS / 4; round++) {
		size_t length = round % 2 ? whole.bytes.length : 1 + random_below(4096);
		char *bytes = memcpy(memory_alloc(1, length), whole.bytes.bytes, length);
		const struct elf_image image = { { bytes, length }, whole.wide, false };
		struct build_id id;

		for (int i = 0; i < 20; i++) {
			size_t at = random_below((unsigned)MIN(length, 2048));

			bytes[i % 2 ? at : length - 1 - at] = (char)random_below(256);
		}
		id = elf_image_id(&image);
		assert_true(elf_image_is(&image, &id));
		function_ranges_read(&functions, &image);
		for (size_t i = 1; i < functions.count; i++)
			assert_true(functions.ranges[i - 1].offset <= functions.ranges[i].offset);
		for (size_t back = 0; back < 8; back++) {
			call_before(&image, back);
			call_before(&image, length - back);
		}
		assert_int_equal(elf_symbols_export(&image, TEXT("no such function")), 0);
		elf_symbols_function(&image, (uint64_t)elf_image_code(&image).offset);
		elf_symbols_slot(&image, elf_image_section(&image, ".got").address);
		free(bytes);
	}
	free(functions.ranges);
	elf_image_unmap(&whole);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_names_an_address_unless_it_has_two_names),
		cmocka_unit_test(ids_are_equal_as_perf_cuts_and_pads_them),
		cmocka_unit_test(a_checksum_never_changes),
		cmocka_unit_test(x86_calls_are_read_backwards),
		cmocka_unit_test(arm64_calls_are_read_backwards),
		cmocka_unit_test(a_damaged_file_is_read_within_its_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}

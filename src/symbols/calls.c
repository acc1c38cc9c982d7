#include "symbols/calls.h"

#include <elf.h>
#include <stddef.h>

#define X86_CALL "\xe8"		 /* call rel32 */
#define X86_CALL_SLOT "\xff\x15" /* call *rel32(%rip) */
#define X86_JUMP_SLOT "\xff\x25" /* jmp *rel32(%rip) */
#define X86_ENDBR "\xf3\x0f\x1e\xfa"
#define X86_BND "\xf2"
#define X86_SIGRETURN "\x48\xc7\xc0\x0f" /* mov $SYS_rt_sigreturn, %rax */
#define X86_LONGEST_CALL 7

#define ARM64_BYTES 4
#define ARM64_BTI_C 0xd503245f
#define ARM64_SIGRETURN 0xd2801168 /* mov x8, #SYS_rt_sigreturn */
#define ARM64_IS_BL(word) (((word)&0xfc000000) == 0x94000000)
#define ARM64_IS_BLR(word) (((word)&0xfefff000) == 0xd63f0000) /* also with a signed pointer */
#define ARM64_IS_ADRP_X16(word) (((word)&0x9f00001f) == 0x90000010)
#define ARM64_IS_LDR_X17_X16(word) (((word)&0xffc003ff) == 0xf9400211)
#define ARM64_PAGE_BITS 12

/* Empty outside the file. */
static struct text bytes_at(const struct elf_image *image, uint64_t offset)
{
	return offset < image->bytes.length ? text_from(image->bytes, (size_t)offset) : TEXT("");
}

static uint64_t word_at(const struct elf_image *image, uint64_t offset)
{
	return elf_image_number(image, image->bytes, offset, sizeof(uint32_t));
}

static uint64_t sign_extend(uint64_t value, int bits)
{
	const uint64_t sign = UINT64_C(1) << (bits - 1);

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* The address that an instruction names in its last four bytes, given the offset of its end. */
static uint64_t x86_operand(const struct elf_image *image, uint64_t end)
{
	uint64_t address = 0;

	elf_image_address(image, end - 1, &address);
	return address + 1 + sign_extend(word_at(image, end - sizeof(uint32_t)), 32);
}

static bool x86_ends_with(const struct elf_image *image, uint64_t end, const char *opcode)
{
	return text_starts_with(bytes_at(image, end - sizeof(uint32_t) - strlen(opcode)), opcode);
}

static struct call x86_call_to(const struct elf_image *image, uint64_t target)
{
	struct text code = bytes_at(image, target);
	uint64_t end;

	text_skip(&code, X86_ENDBR);
	text_skip(&code, X86_BND);
	if (!text_skip(&code, X86_JUMP_SLOT))
		return (struct call){ CALL_DIRECT, target };
	end = (uint64_t)(code.bytes - image->bytes.bytes) + sizeof(uint32_t);
	return (struct call){ CALL_BY_SLOT, x86_operand(image, end) };
}

/* The length of the "call *OPERAND" that code begins with, without prefixes; 0 if it is none. */
static size_t x86_indirect_call_length(struct text code)
{
	const unsigned char *bytes = (const unsigned char *)code.bytes;
	int mode, base;
	bool has_index;

	if (code.length < 3 || bytes[0] != 0xff || (bytes[1] >> 3 & 7) != 2)
		return 0;
	mode = bytes[1] >> 6;
	if (mode == 3)
		return 2;
	has_index = (bytes[1] & 7) == 4;
	base = bytes[1 + has_index] & 7;
	return 2U + has_index + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static struct call x86_call_before(const struct elf_image *image, uint64_t offset)
{
	uint64_t target;

	if (x86_ends_with(image, offset, X86_CALL) &&
	    elf_image_offset(image, x86_operand(image, offset), &target))
		return x86_call_to(image, target);
	if (x86_ends_with(image, offset, X86_CALL_SLOT))
		return (struct call){ CALL_BY_SLOT, x86_operand(image, offset) };
	for (size_t length = 2; length <= X86_LONGEST_CALL; length++)
		if (x86_indirect_call_length(bytes_at(image, offset - length)) == length)
			return (struct call){ .kind = CALL_INDIRECT };
	if (text_starts_with(bytes_at(image, offset), X86_SIGRETURN))
		return (struct call){ .kind = CALL_INDIRECT };
	return (struct call){ .kind = CALL_NONE };
}

/* An entry of the PLT begins with "adrp x16, PAGE; ldr x17, [x16, OFFSET]". */
static struct call arm64_call_to(const struct elf_image *image, uint64_t target)
{
	const uint64_t start = target + (word_at(image, target) == ARM64_BTI_C ? ARM64_BYTES : 0);
	const uint64_t adrp = word_at(image, start), ldr = word_at(image, start + ARM64_BYTES);
	uint64_t address, page;

	if (!ARM64_IS_ADRP_X16(adrp) || !ARM64_IS_LDR_X17_X16(ldr) ||
	    !elf_image_address(image, start, &address))
		return (struct call){ CALL_DIRECT, target };
	page = (address >> ARM64_PAGE_BITS) + sign_extend((adrp >> 5) << 2 | (adrp >> 29 & 3), 21);
	return (struct call){ CALL_BY_SLOT,
			      (page << ARM64_PAGE_BITS) + (ldr >> 10 & 0xfff) * sizeof(uint64_t) };
}

static struct call arm64_call_before(const struct elf_image *image, uint64_t offset)
{
	const uint64_t word = offset % ARM64_BYTES ? 0 : word_at(image, offset - ARM64_BYTES);
	uint64_t address, target;

	if (ARM64_IS_BL(word) && elf_image_address(image, offset - ARM64_BYTES, &address) &&
	    elf_image_offset(image, address + sign_extend(word, 26) * ARM64_BYTES, &target))
		return arm64_call_to(image, target);
	if (ARM64_IS_BLR(word) || word_at(image, offset) == ARM64_SIGRETURN)
		return (struct call){ .kind = CALL_INDIRECT };
	return (struct call){ .kind = CALL_NONE };
}

struct call call_before(const struct elf_image *image, uint64_t offset)
{
	const uint64_t machine = elf_image_number(
		image, image->bytes, offsetof(Elf64_Ehdr, e_machine), sizeof(Elf64_Half));

	if (!image->wide || image->bytes.bytes[EI_DATA] != ELFDATA2LSB)
		return (struct call){ .kind = CALL_UNKNOWN };
	if (machine == EM_X86_64)
		return x86_call_before(image, offset);
	if (machine == EM_AARCH64)
		return arm64_call_before(image, offset);
	return (struct call){ .kind = CALL_UNKNOWN };
}

#include "perf/names/callees.h"

#include <stdlib.h>

#include "symbols/elf_symbols.h"

struct site {
	uint64_t return_address;
	struct callee callee;
};

struct sites {
	struct site *sites;
	size_t count;
	size_t capacity;
};

/* No function begins at the target if the bytes only looked like a call. */
static struct callee function_at(struct build *build, uint64_t offset, enum call_kind kind)
{
	const struct code_range *code = function_ranges_find(build_functions(build), offset);
	uint64_t bytes, unused;

	if (code)
		bytes = (uint64_t)code->offset == offset ? (uint64_t)code->bytes : 0;
	else /* Go's code is not in .eh_frame. */
		bytes = elf_symbols_function(&build->program, offset).bytes;
	if (!bytes || bytes > build->program.bytes.length ||
	    !elf_image_address(&build->program, offset + bytes - 1, &unused))
		return (struct callee){ .kind = kind };
	return (struct callee){ kind, build, { (int64_t)offset, (int64_t)bytes } };
}

/* A command's process is ours until its exec, and so its recording maps our own program. */
static bool is_own_program(const struct alias *alias)
{
	return text_is(text_basename(text_of(alias->path)), PACKAGE_NAME "-converter");
}

/* If two files export the symbol, we do not know which of them the loader chose. */
static struct callee find_export(const struct aliases *aliases, struct text symbol)
{
	const struct callee unknown = { .kind = CALL_BY_SLOT };
	struct alias *found = NULL;
	uint64_t found_offset = 0;

	for (size_t i = 0; i < aliases->by_name.count; i++) {
		struct alias *alias = hashmap_value(&aliases->by_name, i);
		uint64_t offset;

		if (alias->kind != ALIAS_PROGRAM || is_own_program(alias))
			continue;
		offset = elf_symbols_export(alias->build ? &alias->build->program : &alias->image,
					    symbol);
		if (!offset)
			continue;
		if (found && aliases_build(aliases, found) != aliases_build(aliases, alias))
			return unknown;
		found = alias;
		found_offset = offset;
	}
	return found ? function_at(aliases_build(aliases, found), found_offset, CALL_BY_SLOT) :
		       unknown;
}

/* The map's entry for the key, and whether it is new. */
static void *entry_of(struct hashmap *map, struct text key, size_t size, bool *is_new)
{
	const size_t count = map->count;
	void *entry;

	map->value_size = size;
	entry = hashmap_entry(map, key);
	*is_new = map->count > count;
	return entry;
}

static struct callee resolve(const struct aliases *aliases, struct build *build, struct call call)
{
	struct elf_slot slot;

	if (call.kind == CALL_DIRECT)
		return function_at(build, call.target, call.kind);
	slot = elf_symbols_slot(&build->program, call.target);
	if (slot.symbol.length)
		return find_export(aliases, slot.symbol);
	return slot.offset ? function_at(build, slot.offset, call.kind) :
			     (struct callee){ .kind = call.kind };
}

static struct callee follow(struct callees *callees, struct build *build, uint64_t return_address)
{
	const struct call call = call_before(&build->program, return_address);
	const uint64_t key[] = { (uintptr_t)build, call.kind, call.target };
	struct callee *callee;
	bool is_new;

	if (call.kind != CALL_DIRECT && call.kind != CALL_BY_SLOT)
		return (struct callee){ .kind = call.kind };
	callee = entry_of(&callees->by_target, HASHMAP_KEY(key), sizeof(*callee), &is_new);
	if (is_new)
		*callee = resolve(callees->aliases, build, call);
	return *callee;
}

struct callee callees_of_frame(struct callees *callees, const struct frame *frame)
{
	const uint64_t key[] = { (uintptr_t)frame->build, frame->address };
	struct callee *callee;
	bool is_new;

	if (!frame->build)
		return (struct callee){ .kind = CALL_UNKNOWN };
	callee = entry_of(&callees->by_site, HASHMAP_KEY(key), sizeof(*callee), &is_new);
	if (is_new)
		*callee = follow(callees, frame->build, frame->address);
	return *callee;
}

/* Tries every offset, since x86 instructions have no fixed length. */
static const struct sites *sites_in(struct callees *callees, const struct callee *function)
{
	const uint64_t start = (uint64_t)function->code.offset;
	const uint64_t key[] = { (uintptr_t)function->build, start };
	bool is_new;
	struct sites *sites =
		entry_of(&callees->by_function, HASHMAP_KEY(key), sizeof(*sites), &is_new);

	for (uint64_t end = start + 1; is_new && end <= start + (uint64_t)function->code.bytes;
	     end++) {
		const struct callee callee = follow(callees, function->build, end);

		if (callee.build)
			*MEMORY_PUSH(sites->sites, sites->count, sites->capacity) =
				(struct site){ end, callee };
	}
	return sites;
}

size_t callees_count_calls(struct callees *callees, const struct callee *function,
			   const struct build *build, uint64_t address, uint64_t *return_address)
{
	const struct sites *sites = sites_in(callees, function);
	size_t count = 0;

	for (size_t i = 0; i < sites->count; i++) {
		if (callee_holds(&sites->sites[i].callee, build, address)) {
			*return_address = sites->sites[i].return_address;
			count++;
		}
	}
	return count;
}

void callees_free(struct callees *callees)
{
	for (size_t i = 0; i < callees->by_function.count; i++)
		free(((struct sites *)hashmap_value(&callees->by_function, i))->sites);
	hashmap_free(&callees->by_function);
	hashmap_free(&callees->by_target);
	hashmap_free(&callees->by_site);
}

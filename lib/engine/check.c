// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The services of checked code: finding a pointer's object, and judging an access. */
#include <linux/mman.h>
#include <sched.h>

#include "engine/internal.h"

#define PAGE_BYTES 4096UL

/* It is the same for all launches in a process. */
static struct check_slab *const *directory;

static const struct check_object stray;
static const struct check_object unbounded = {
	.allowed = { CHECK_UNLIMITED, CHECK_UNLIMITED, CHECK_UNLIMITED },
};

/* What is known of one access. */
struct trial {
	const struct engine_thread *thread;
	const struct check_launch *launch;
	const struct check_access *access;
	const struct check_object *object;
	uint64_t address;
	struct check_region *region;
	const struct check_mapping *mapping;
	bool unproven;
};

void check_begin_groups(struct engine_thread *thread, const struct check_launch *launch,
			const void *stack_top)
{
	thread->group.checked_arguments = launch->arguments;
	thread->stack_top = (uintptr_t)stack_top;
	thread->all_local = (struct check_object){
		.start = (uintptr_t)thread->group.local_memory,
		.size = launch->local_size,
		.allowed = { launch->local_size, launch->local_size, CHECK_UNLIMITED },
		.kind = CHECK_OBJECT_ALL_LOCAL,
	};
}

void check_note_program(struct engine *engine, const char *base, size_t size)
{
	shared_store(directory, engine->check->directory);
	engine->programs[engine->program_count++ % CHECK_PROGRAMS_MAX] =
		(struct check_range){ (uintptr_t)base, size };
}

static bool is_private(const struct engine_thread *thread, uint64_t address)
{
	uintptr_t stack_bottom = (uintptr_t)__builtin_frame_address(0);

	return address - stack_bottom < thread->stack_top - stack_bottom ||
	       address - (uintptr_t)thread->group.scratch < ABI_SCRATCH_SIZE_MAX;
}

const struct check_object *check_lookup(const struct engine_thread *thread, uint64_t address)
{
	const struct check_launch *launch = thread->engine->check;
	const struct check_slab *slab = check_slab_at(launch->directory, address);
	const struct check_region *region = check_region_in(slab, address);

	/* A pointer may lie just past the end, and still belong to the region. */
	if (region && address - region->object.start <= region->object.size &&
	    check_is_plain(launch, region))
		return &region->object;
	if (slab)
		return &slab->stray;
	if (address - thread->all_local.start <= ABI_LOCAL_SIZE_MAX)
		return &thread->all_local;
	if (is_private(thread, address))
		return &unbounded;
	return check_reach_at(&launch->host, address) ?: &stray;
}

const char *check_device_view(uint64_t address)
{
	struct check_slab *const *slabs = shared_load(directory);
	const struct check_slab *slab = slabs ? check_slab_at(slabs, address) : NULL;

	return (const char *)(slab ? address + slab->stray.shift : address);
}

static bool lies_in(const struct trial *trial, uint64_t start, uint64_t size)
{
	return check_fits(trial->address - start, trial->access->size, size);
}

static enum check_verdict judge_bounds(const struct trial *trial, uint64_t start,
				       const struct check_object *object)
{
	if (!lies_in(trial, start, object->size))
		return CHECK_OUT_OF_BOUNDS;
	return trial->access->kind == CHECK_WRITE && object->read_only ? CHECK_READ_ONLY :
									 CHECK_ALLOWED;
}

/* Both sides may read at once. */
static enum check_verdict judge_mappings(struct trial *trial)
{
	const struct check_mapping *mapping;

	for (mapping = trial->region->mappings; mapping; mapping = mapping->next) {
		if (trial->address < mapping->start + mapping->size &&
		    mapping->start < trial->address + trial->access->size &&
		    (mapping->writable || trial->access->kind == CHECK_WRITE)) {
			trial->mapping = mapping;
			return CHECK_STILL_MAPPED;
		}
	}
	return CHECK_ALLOWED;
}

static enum check_verdict judge_region(struct trial *trial)
{
	const struct check_launch *launch = trial->launch;
	const struct check_region *region = trial->region;
	bool is_own = region->owner == launch->owner;
	enum check_verdict verdict;

	if (region->usable_until < (is_own ? launch->ticket : CHECK_LIVE))
		return CHECK_FREED;
	verdict = judge_bounds(trial, trial->object->start, trial->object);
	if (verdict)
		return verdict;
	/* To this context, another's fine-grained memory is only the host's. */
	if (!is_own)
		return region->fine_grained && launch->system ? CHECK_ALLOWED : CHECK_FOREIGN;
	return check_is_given(launch, region) ? judge_mappings(trial) : CHECK_UNDECLARED;
}

/* Whether any device would have the memory, although it lies in no region. */
static bool is_the_devices(const struct trial *trial)
{
	const struct engine *engine = trial->thread->engine;
	const struct check_launch *launch = trial->launch;

	if (is_private(trial->thread, trial->address))
		return true;
	for (size_t i = 0; i < launch->argument_count; i++) {
		if (launch->arguments[i].kind == CHECK_OBJECT_MEMORY &&
		    lies_in(trial, launch->arguments[i].start, launch->arguments[i].size))
			return true;
	}
	for (size_t i = 0; i < MIN(engine->program_count, CHECK_PROGRAMS_MAX); i++) {
		if (lies_in(trial, engine->programs[i].start, engine->programs[i].size))
			return true;
	}
	return false;
}

static bool is_mapped_now(const struct trial *trial)
{
	uint64_t start = trial->address & -PAGE_BYTES;

	return !syscall(SYS_madvise, start, trial->address + trial->access->size - start,
			trial->access->kind == CHECK_WRITE ? MADV_POPULATE_WRITE :
							     MADV_POPULATE_READ);
}

/* The program may have mapped more since the launch began. A worker can only try it and see. */
static enum check_verdict judge_host(struct trial *trial)
{
	const struct check_launch *launch = trial->launch;
	enum check_verdict verdict = check_reach_judge(&launch->host, trial->address,
						       trial->access->size, trial->access->kind);

	if (!verdict || is_the_devices(trial))
		return CHECK_ALLOWED;
	if (!launch->system)
		return CHECK_HOST_POINTER;
	trial->unproven = !launch->in_process;
	return launch->in_process && is_mapped_now(trial) ? CHECK_ALLOWED : verdict;
}

static enum check_verdict judge_stray(struct trial *trial)
{
	const struct check_slab *slab = check_slab_at(trial->launch->directory, trial->address);

	/* The code adds the shift of where the pointer came from, whatever is decided here. */
	if ((slab ? slab->stray.shift : 0) != trial->object->shift)
		return CHECK_WILD;
	trial->region = check_region_in(slab, trial->address);
	if (trial->region) {
		trial->object = &trial->region->object;
		return judge_region(trial);
	}
	if (trial->address < PAGE_BYTES)
		return CHECK_NULL;
	if (slab || !lies_in(trial, 0, 1UL << CHECK_ADDRESS_BITS))
		return CHECK_WILD;
	return judge_host(trial);
}

static struct check_region *region_at(const struct trial *trial, uint64_t address)
{
	return check_region_in(check_slab_at(trial->launch->directory, address), address);
}

/* The read or write that follows has its own test, which finds all other mistakes. */
static enum check_verdict judge_atomic(struct trial *trial)
{
	trial->region = region_at(trial, trial->address);
	if (!trial->region || trial->region->object.allowed[CHECK_HOST_ATOMIC] ||
	    trial->region->usable_until != CHECK_LIVE)
		return CHECK_ALLOWED;
	trial->object = &trial->region->object;
	return lies_in(trial, trial->object->start, trial->object->size) ? CHECK_NO_ATOMICS :
									   CHECK_ALLOWED;
}

/* The Khronos suite runs on from one sub-buffer into the next, which is an argument too. */
static const struct check_object *part_around(const struct trial *trial)
{
	const struct check_object *parts = trial->launch->arguments;

	if (lies_in(trial, trial->object->start, trial->object->size))
		return trial->object;
	for (size_t i = 0; i < trial->launch->argument_count; i++) {
		if (parts[i].kind == CHECK_OBJECT_MEMORY &&
		    lies_in(trial, parts[i].start, parts[i].size) &&
		    region_at(trial, parts[i].start) == trial->region)
			return &parts[i];
	}
	return trial->object;
}

static enum check_verdict judge(struct trial *trial)
{
	const struct check_object *object = trial->object;
	uint64_t start = object->start;

	if (object->kind == CHECK_OBJECT_LOCAL)
		start += trial->thread->all_local.start;
	trial->address = start + trial->access->offset;
	if (trial->access->kind == CHECK_HOST_ATOMIC)
		return judge_atomic(trial);
	if (object->kind == CHECK_OBJECT_STRAY)
		return judge_stray(trial);
	if (object->kind == CHECK_OBJECT_MEMORY)
		trial->region = region_at(trial, start);
	if (!trial->region)
		return judge_bounds(trial, start, object);
	trial->object = part_around(trial);
	return judge_region(trial);
}

static void copy_text(char *to, size_t size, const char *from)
{
	*(char *)mempcpy(to, from, strnlen(from, size - 1)) = '\0';
}

static void describe(struct check_fault *fault, const struct trial *trial)
{
	const struct abi_group *group = &trial->thread->group;
	const struct check_access *access = trial->access;
	size_t argument = ((uintptr_t)access->object - (uintptr_t)trial->launch->arguments) /
			  sizeof(struct check_object);
	const uint64_t local_ids[] = { 0, access->local_y, access->local_z };

	fault->kind = access->kind;
	fault->unproven = trial->unproven;
	fault->global_id[0] = access->global_x;
	for (int dim = 1; dim < 3; dim++)
		fault->global_id[dim] = group->global_offset[dim] + local_ids[dim] +
					group->group_id[dim] * group->enqueued_local_size[dim];
	fault->address = trial->address;
	fault->size = access->size;
	fault->object = *trial->object;
	if (trial->object->kind == CHECK_OBJECT_LOCAL)
		fault->object.start += trial->thread->all_local.start;
	fault->argument = argument < trial->launch->argument_count ? (int)argument : -1;
	fault->region = trial->region;
	fault->mapping = trial->mapping;
	copy_text(fault->name, sizeof(fault->name), trial->object->name ?: "");
	copy_text(fault->where, sizeof(fault->where), access->where);
}

/* The lowest group's is kept, so that the report does not depend on which thread was quicker. */
static void record(struct check_launch *launch, const struct trial *trial,
		   enum check_verdict verdict)
{
	const struct abi_group *group = &trial->thread->group;
	uint64_t id = 0;

	for (int dim = 2; dim >= 0; dim--)
		id = id * group->num_groups[dim] + group->group_id[dim];
	while (__atomic_exchange_n(&launch->lock, 1, __ATOMIC_ACQUIRE))
		sched_yield();
	if (!launch->fault.verdict ||
	    (!trial->unproven && (launch->fault.unproven || id < launch->fault.group))) {
		describe(&launch->fault, trial);
		launch->fault.group = id;
		launch->fault.verdict = verdict;
	}
	__atomic_store_n(&launch->lock, 0, __ATOMIC_RELEASE);
}

bool check_allows(const struct engine_thread *thread, const struct check_access *access)
{
	struct trial trial = { thread, thread->engine->check, access, access->object };
	enum check_verdict verdict = access->object && access->size ? judge(&trial) : CHECK_ALLOWED;

	if (verdict)
		record(thread->engine->check, &trial, verdict);
	return !verdict || trial.unproven;
}

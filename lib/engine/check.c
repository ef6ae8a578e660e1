// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The slow paths of checked code. One finds the object that a pointer points into. The other judges
 * an access that has failed its inline bounds test, and records it for the report if it is bad.
 */
#include <linux/mman.h>
#include <sched.h>

#include "engine/internal.h"

/* The directory of the checker's heap, which all launches in a process share. */
static struct check_slab *const *directory;

/* The first sends every access to check_allows(), and the second lets every access pass. */
static const struct check_object stray;
static const struct check_object unbounded = {
	.allowed = { CHECK_UNLIMITED, CHECK_UNLIMITED, CHECK_UNLIMITED },
};

/* What is known of one access. */
struct access_case {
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

void check_note_program(struct engine_queue *queue, const char *base, size_t size)
{
	struct engine *engine = queue->dispatcher.engine;
	size_t index = __atomic_fetch_add(&engine->program_count, 1, __ATOMIC_SEQ_CST);
	struct check_range *range = &engine->programs[index % CHECK_PROGRAMS_MAX];

	/* Launches on other queues may be reading this entry, so keep it empty as it changes. */
	shared_store(range->size, 0);
	shared_store(range->start, (uintptr_t)base);
	shared_store(range->size, size);
	shared_store(directory, queue->check->directory);
}

bool check_is_private(const struct engine_thread *thread, uint64_t address)
{
	uintptr_t stack_bottom = (uintptr_t)__builtin_frame_address(0);

	return address - stack_bottom < thread->stack_top - stack_bottom ||
	       address - (uintptr_t)thread->group.scratch < ABI_SCRATCH_SIZE_MAX;
}

const struct check_object *check_lookup(const struct engine_thread *thread, uint64_t address)
{
	const struct check_launch *launch = thread->queue->check;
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
	if (check_is_private(thread, address))
		return &unbounded;
	return check_reach_at(&launch->host, address) ?: &stray;
}

const char *check_device_view(uint64_t address)
{
	struct check_slab *const *slabs = shared_load(directory);
	const struct check_slab *slab = slabs ? check_slab_at(slabs, address) : NULL;

	return (const char *)(slab ? address + slab->stray.shift : address);
}

static bool lies_in(const struct access_case *subject, uint64_t start, uint64_t size)
{
	return check_fits(subject->address - start, subject->access->size, size);
}

static enum check_verdict judge_bounds(const struct access_case *subject, uint64_t start,
				       const struct check_object *object)
{
	if (!lies_in(subject, start, object->size))
		return CHECK_OUT_OF_BOUNDS;
	return subject->access->kind == CHECK_WRITE && object->read_only ? CHECK_READ_ONLY :
									   CHECK_ALLOWED;
}

/* A range that the host has mapped may be used only if neither side can write it. */
static enum check_verdict judge_mappings(struct access_case *subject)
{
	const struct check_mapping *mapping;

	for (mapping = shared_load(subject->region->mappings); mapping;
	     mapping = shared_load(mapping->next)) {
		if (subject->address < mapping->start + mapping->size &&
		    mapping->start < subject->address + subject->access->size &&
		    (mapping->writable || subject->access->kind == CHECK_WRITE)) {
			subject->mapping = mapping;
			return CHECK_STILL_MAPPED;
		}
	}
	return CHECK_ALLOWED;
}

static enum check_verdict judge_region(struct access_case *subject)
{
	const struct check_launch *launch = subject->launch;
	const struct check_region *region = subject->region;
	bool is_own = region->owner == launch->owner;
	enum check_verdict verdict;

	if (shared_load(region->usable_until) < (is_own ? launch->ticket : CHECK_LIVE))
		return CHECK_FREED;
	verdict = judge_bounds(subject, subject->object->start, subject->object);
	if (verdict)
		return verdict;
	/* Another context's fine-grained memory counts as plain host memory here. */
	if (!is_own)
		return region->fine_grained && launch->system ? CHECK_ALLOWED : CHECK_FOREIGN;
	if (region->barred_devices & launch->device)
		return CHECK_OTHER_DEVICE;
	return check_is_given(launch, region) ? judge_mappings(subject) : CHECK_UNDECLARED;
}

/*
 * Whether the access is to memory that every device can reach, although the checker's heap does not
 * hold it: private memory, an argument that lies in host memory, or a loaded program.
 */
static bool is_device_memory(const struct access_case *subject)
{
	const struct engine *engine = subject->thread->engine;
	const struct check_launch *launch = subject->launch;

	if (check_is_private(subject->thread, subject->address))
		return true;
	for (size_t i = 0; i < launch->argument_count; i++) {
		if (launch->arguments[i].kind == CHECK_OBJECT_MEMORY &&
		    lies_in(subject, launch->arguments[i].start, launch->arguments[i].size))
			return true;
	}
	for (size_t i = 0; i < MIN(shared_load(engine->program_count), CHECK_PROGRAMS_MAX); i++) {
		/* The size is written last, so it is read first. */
		uint64_t size = shared_load(engine->programs[i].size);

		if (lies_in(subject, shared_load(engine->programs[i].start), size))
			return true;
	}
	return false;
}

static bool is_mapped_now(const struct access_case *subject)
{
	uint64_t start = subject->address & -PAGE_BYTES;

	return !syscall(SYS_madvise, start, subject->address + subject->access->size - start,
			subject->access->kind == CHECK_WRITE ? MADV_POPULATE_WRITE :
							       MADV_POPULATE_READ);
}

/*
 * The launch's list of host mappings may be out of date, as the program can map more at any time.
 * In the program's own process, Linux can be asked. A worker cannot ask, so it lets the access
 * through as unproven, and the library reports it only if the device then faults.
 */
static enum check_verdict judge_host(struct access_case *subject)
{
	const struct check_launch *launch = subject->launch;
	enum check_verdict verdict =
		check_reach_judge(&launch->host, subject->address, subject->access->size,
				  subject->access->kind);

	if (!verdict || is_device_memory(subject))
		return CHECK_ALLOWED;
	if (!launch->system)
		return CHECK_HOST_POINTER;
	subject->unproven = !launch->in_process;
	return launch->in_process && is_mapped_now(subject) ? CHECK_ALLOWED : verdict;
}

static enum check_verdict judge_stray(struct access_case *subject)
{
	const struct check_slab *slab = check_slab_at(subject->launch->directory, subject->address);

	/*
	 * The code will add the shift of the object that the pointer came from. If the address
	 * needs another shift, the access would land in the wrong place.
	 */
	if ((slab ? slab->stray.shift : 0) != subject->object->shift)
		return CHECK_WILD;
	subject->region = check_region_in(slab, subject->address);
	if (subject->region) {
		subject->object = &subject->region->object;
		return judge_region(subject);
	}
	if (subject->address < PAGE_BYTES)
		return CHECK_NULL;
	if (slab || !lies_in(subject, 0, 1UL << ADDRESS_BITS))
		return CHECK_WILD;
	return judge_host(subject);
}

static struct check_region *region_at(const struct access_case *subject, uint64_t address)
{
	return check_region_in(check_slab_at(subject->launch->directory, address), address);
}

/* Tests only that the memory allows atomics with the host. The access itself has its own test. */
static enum check_verdict judge_atomic(struct access_case *subject)
{
	subject->region = region_at(subject, subject->address);
	if (!subject->region || subject->region->object.allowed[CHECK_HOST_ATOMIC] ||
	    shared_load(subject->region->usable_until) != CHECK_LIVE)
		return CHECK_ALLOWED;
	subject->object = &subject->region->object;
	return lies_in(subject, subject->object->start, subject->object->size) ? CHECK_NO_ATOMICS :
										 CHECK_ALLOWED;
}

/*
 * Returns the object whose bounds apply. The Khronos suite indexes past one sub-buffer into the
 * next, so that is allowed if the second is an argument too.
 */
static const struct check_object *part_around(const struct access_case *subject)
{
	const struct check_object *parts = subject->launch->arguments;

	if (lies_in(subject, subject->object->start, subject->object->size))
		return subject->object;
	for (size_t i = 0; i < subject->launch->argument_count; i++) {
		if (parts[i].kind == CHECK_OBJECT_MEMORY &&
		    lies_in(subject, parts[i].start, parts[i].size) &&
		    region_at(subject, parts[i].start) == subject->region)
			return &parts[i];
	}
	return subject->object;
}

static enum check_verdict judge(struct access_case *subject)
{
	const struct check_object *object = subject->object;
	uint64_t start = object->start;

	if (object->kind == CHECK_OBJECT_LOCAL)
		start += subject->thread->all_local.start;
	subject->address = start + subject->access->offset;
	if (subject->access->kind == CHECK_HOST_ATOMIC)
		return judge_atomic(subject);
	if (object->kind == CHECK_OBJECT_STRAY)
		return judge_stray(subject);
	if (object->kind == CHECK_OBJECT_MEMORY)
		subject->region = region_at(subject, start);
	if (!subject->region)
		return judge_bounds(subject, start, object);
	subject->object = part_around(subject);
	return judge_region(subject);
}

static void describe(struct check_fault *fault, const struct access_case *subject)
{
	const struct abi_group *group = &subject->thread->group;
	const struct check_access *access = subject->access;
	size_t argument = ((uintptr_t)access->object - (uintptr_t)subject->launch->arguments) /
			  sizeof(struct check_object);

	fault->kind = access->kind;
	fault->unproven = subject->unproven;
	fault->global_id[0] = access->global_x;
	fault->global_id[1] = global_id_of(group, 1, access->local_y);
	fault->global_id[2] = global_id_of(group, 2, access->local_z);
	fault->address = subject->address;
	fault->size = access->size;
	fault->object = *subject->object;
	if (subject->object->kind == CHECK_OBJECT_LOCAL)
		fault->object.start += subject->thread->all_local.start;
	fault->argument = argument < subject->launch->argument_count ? (int)argument : -1;
	fault->region = subject->region;
	fault->mapping = subject->mapping;
	copy_text(fault->name, sizeof(fault->name), subject->object->name ?: "");
	copy_text(fault->where, sizeof(fault->where), access->where);
}

/*
 * Keeps the fault of the lowest work-group, so that the report does not depend on which thread was
 * quicker. A fault that is certain replaces one that is unproven.
 */
static void record(struct check_launch *launch, const struct access_case *subject,
		   enum check_verdict verdict)
{
	uint64_t id = linear_group_id(&subject->thread->group);

	while (__atomic_exchange_n(&launch->lock, 1, __ATOMIC_ACQUIRE))
		sched_yield();
	if (!launch->fault.verdict ||
	    (!subject->unproven && (launch->fault.unproven || id < launch->fault.group))) {
		describe(&launch->fault, subject);
		launch->fault.group = id;
		launch->fault.verdict = verdict;
	}
	__atomic_store_n(&launch->lock, 0, __ATOMIC_RELEASE);
}

bool check_allows(struct engine_thread *thread, const struct check_access *access)
{
	struct access_case subject = { thread, thread->queue->check, access, access->object };
	enum check_verdict verdict =
		access->object && access->size ? judge(&subject) : CHECK_ALLOWED;

	if (!verdict)
		return true;
	enter_section(thread, SECTION_ENGINE);
	record(thread->queue->check, &subject, verdict);
	if (!subject.unproven)
		debugger_stop_at_checker_report();
	return subject.unproven;
}

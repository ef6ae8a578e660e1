// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The life of a launch's monitor, and what it does for each operation of monitored code. */
#include "engine/monitor/monitor.h"

#define RACE_KINDS (1U << MONITOR_DATA_RACE | 1U << MONITOR_SAME_VALUE | 1U << MONITOR_COMMAND_RACE)

/* A fill is compared with memory in pieces of this size. */
#define FILL_PIECE 64

static inline void record(const struct event *event, uint64_t address, uint64_t size, bool writes,
			  enum monitor_atomicity atomicity, const void *bytes)
{
	const struct monitor_group *group = event->group;
	struct monitor *monitor = group->monitor;
	const union access access = {
		.time = monitor->now,
		.item = group->items[event->item].copying ? MONITOR_ASYNC_ITEM : event->item,
		.writes = writes,
		.atomicity = atomicity,
		.site = event->site->index,
	};

	monitor->sites[event->site->index] = event->site;
	if (monitor->kinds & RACE_KINDS)
		race_check(event, address, size, access, bytes);
}

/* Returns false for memory that no other work-item can reach. */
static inline bool admit(const struct event *event, uint64_t address, uint64_t size, bool writes)
{
	if (event->site->flags & MONITOR_SITE_MAYBE_PRIVATE &&
	    check_is_private(event->group->thread, address))
		return false;
	if (address & (event->site->alignment - 1) || event->group->monitor->launch->asan_offset)
		undefined_check_access(event, address, size, writes);
	return true;
}

static void on_read(const struct event *event, uint64_t address, uint64_t size)
{
	if (!admit(event, address, size, false))
		return;
	/* OpenCL 1.2 programs read through volatile pointers in place of an acquire fence. */
	if (event->site->flags & MONITOR_SITE_VOLATILE) {
		slice_poll(event->group);
		order_fence(event, MONITOR_FENCE_BOTH, MONITOR_ACQUIRE, MONITOR_SCOPE_DEVICE);
	}
	if (event->group->monitor->launch->write_only_count)
		undefined_check_read(event, address);
	record(event, address, size, false, MONITOR_PLAIN, NULL);
}

static void on_fill(const struct event *event, uint64_t address, int byte, uint64_t size)
{
	char bytes[FILL_PIECE];

	memset(bytes, byte, sizeof(bytes));
	for (uint64_t done = 0; done < size; done += FILL_PIECE)
		record(event, address + done, MIN(size - done, FILL_PIECE), true, MONITOR_PLAIN,
		       bytes);
}

/* The atomic's own access is ordered after what it acquires, and before what it releases. */
static void on_atomic(const struct event *event, uint64_t address, union monitor_atomic atomic,
		      uint64_t size)
{
	if (check_is_private(event->group->thread, address))
		return;
	if (atomic.reads)
		order_acquire(event, address, atomic);
	record(event, address, size, atomic.wrote, atomicity_of(atomic.scope), NULL);
	if (atomic.wrote)
		order_release(event, address, atomic);
}

uint64_t monitor_slow_path(const struct event *event, uint64_t a, uint64_t b, uint64_t c)
{
	switch (event->site->op) {
	case MONITOR_OP_READ:
		on_read(event, a, c);
		break;
	case MONITOR_OP_STORE:
		if (admit(event, a, c, true))
			record(event, a, c, true, MONITOR_PLAIN, &b);
		break;
	case MONITOR_OP_COPY:
		if (admit(event, a, c, true))
			record(event, a, c, true, MONITOR_PLAIN, (const void *)b);
		break;
	case MONITOR_OP_FILL:
		if (admit(event, a, c, true))
			on_fill(event, a, (uint8_t)b, c);
		break;
	case MONITOR_OP_BEFORE_ATOMIC:
		/* No other group may run between an atomic and the record of it. */
		slice_poll(event->group);
		admit(event, a, c, b);
		break;
	case MONITOR_OP_AFTER_ATOMIC:
		on_atomic(event, a, (union monitor_atomic){ b }, c);
		break;
	case MONITOR_OP_FENCE:
		order_fence(event, a, b, c);
		break;
	case MONITOR_OP_ARRIVE:
		group_arrive(event, a, b, c);
		break;
	case MONITOR_OP_LEAVE:
		group_leave(event);
		break;
	case MONITOR_OP_BEGIN_ASYNC:
		group_begin_copy(event, c);
		break;
	case MONITOR_OP_END_ASYNC:
		event->group->items[event->item].copying = false;
		break;
	case MONITOR_OP_DIVIDE:
		undefined_check_divisor(event, a);
		break;
	case MONITOR_OP_INDEX:
	case MONITOR_OP_COORDINATE:
		undefined_check_index(event, a, b);
		break;
	default:
		return uninitialized_serve(event, a, b, c);
	}
	return 0;
}

static struct monitor_group *new_group(struct monitor *monitor, struct engine_thread *thread)
{
	struct monitor_group *group = arena_take(monitor, sizeof(*group));
	size_t size = monitor->group_size_max;

	group->monitor = monitor;
	group->thread = thread;
	group->items = arena_take(monitor, size * sizeof(*group->items));
	group->orders = arena_take(monitor, size * sizeof(*group->orders));
	/* The accesses of an asynchronous copy look up a sub-group too. */
	group->sub_groups = arena_take(monitor, (MONITOR_ASYNC_ITEM / monitor->sub_group_size + 1) *
							sizeof(*group->sub_groups));
	return group;
}

static void begin_group(struct monitor_group *group, const struct abi_group *running)
{
	if (group->has_order)
		memset(group->orders, 0, group->size * sizeof(*group->orders));
	if (group->has_sub_group_calls)
		memset(group->sub_groups, 0,
		       howmany(group->size, group->monitor->sub_group_size) *
			       sizeof(*group->sub_groups));
	memset(group->items, 0, group->size * sizeof(*group->items));
	memset(group, 0, offsetof(struct monitor_group, monitor));
	group->size = running->local_size[0] * running->local_size[1] * running->local_size[2];
	group->id = linear_group_id(running);
	slice_begin(group, true);
	group->barrier_time[SPACE_LOCAL] = group->start_time;
	uninitialized_begin_group(group);
}

void monitor_run_group(struct engine_thread *thread, abi_entry *entry, const void *args)
{
	struct monitor *monitor = thread->queue->monitor;
	struct monitor_group **group = &monitor->groups[thread->part];

	monitor_lock(monitor, thread);
	if (!*group)
		*group = new_group(monitor, thread);
	begin_group(*group, &thread->group);
	thread->monitored = *group;
	entry(args, &thread->group);
	group_end(*group);
	monitor_leave_group(thread);
}

void monitor_leave_group(struct engine_thread *thread)
{
	thread->monitored = NULL;
	monitor_unlock(thread->queue->monitor, thread);
}

void monitor_run(struct engine_queue *queue, const struct job *job, uint32_t group_size)
{
	struct monitor_launch *launch = queue->check->monitor;
	struct monitor *monitor = arena_open(&queue->arena);

	if (!monitor) {
		launch->findings[launch->finding_count++] =
			(struct monitor_finding){ MONITOR_LIMIT };
		return;
	}
	monitor->launch = launch;
	monitor->check = queue->check;
	monitor->kinds = launch->kinds;
	monitor->sub_group_size = launch->sub_group_size;
	monitor->group_size_max = group_size;
	monitor->is_time_sliced =
		job->concurrent && job->count > 1 && launch->kernel_flags & MONITOR_KERNEL_POLLS;
	monitor->has_fast_path[true] = !monitor->is_time_sliced && !launch->asan_offset;
	monitor->has_fast_path[false] = monitor->has_fast_path[true] && !launch->write_only_count;
	queue->monitor = monitor;
	if (monitor->is_time_sliced)
		pool_run(queue, job, false);
	else
		run_units(&queue->dispatcher, job, 0, job->count);
	queue->monitor = NULL;
	if (!queue->error && looks_for(monitor, MONITOR_COMMAND_RACE))
		shadow_list_uses(monitor);
	arena_close(&queue->arena);
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Fences and barriers. */
#include "builtin.h"

/* One thread runs a whole work-group, so only the wider scopes need the processor's help. */
BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
				    memory_scope scope)
{
	if (scope == memory_scope_device || scope == memory_scope_all_svm_devices)
		__atomic_thread_fence(order);
	else if (order != memory_order_relaxed)
		__atomic_thread_fence(memory_order_acq_rel);
}

/* Programs for OpenCL 1.2 have nothing else to order accesses between groups with. */
BUILTIN void mem_fence(cl_mem_fence_flags flags)
{
	atomic_work_item_fence(flags, memory_order_seq_cst,
			       flags & CLK_GLOBAL_MEM_FENCE ? memory_scope_device :
							      memory_scope_work_group);
}

BUILTIN void read_mem_fence(cl_mem_fence_flags flags)
{
	__atomic_thread_fence(memory_order_acquire);
}

BUILTIN void write_mem_fence(cl_mem_fence_flags flags)
{
	__atomic_thread_fence(memory_order_release);
}

HELPER void fence_beyond_group(memory_scope scope)
{
	if (scope == memory_scope_device || scope == memory_scope_all_svm_devices)
		__atomic_thread_fence(memory_order_acq_rel);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
	fence_beyond_group(scope);
	__svmdev_barrier();
	fence_beyond_group(scope);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags)
{
	__svmdev_barrier();
}

BUILTIN void barrier(cl_mem_fence_flags flags)
{
	__svmdev_barrier();
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
	fence_beyond_group(scope);
	__svmdev_sub_group_barrier();
	fence_beyond_group(scope);
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags)
{
	__svmdev_sub_group_barrier();
}

/* Each work-item has made its share of an asynchronous copy by the time it gets here. */
BUILTIN void wait_group_events(int count, private event_t *events)
{
	__svmdev_barrier();
}

BUILTIN void wait_group_events(int count, generic event_t *events)
{
	__svmdev_barrier();
}

BUILTIN cl_mem_fence_flags get_fence(const generic void *pointer)
{
	return to_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(generic void *pointer)
{
	return get_fence((const generic void *)pointer);
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/probe.h"

/*
 * Has Linux copy one byte of each page between this process and itself. The probed bytes are the
 * local side of the transfer. Linux reaches that side as the program would, so this works for any
 * kind of mapping.
 */
bool probe_finish(struct probe *probe)
{
	char scratch[PROBE_BATCH] = {};
	const struct iovec remote = { scratch, probe->count };
	long done;

	if (!probe->count)
		return !probe->failed;
	done = syscall(probe->writes ? SYS_process_vm_readv : SYS_process_vm_writev, gettid(),
		       probe->pending, probe->count, &remote, 1, 0);
	/* Any other error comes from a sandbox, and says nothing about the memory. */
	if (done < 0)
		done = errno == EFAULT ? 0 : probe->count;
	if (done < probe->count) {
		probe->failed = true;
		probe->bad = probe->pending[done].iov_base;
	}
	probe->count = 0;
	return !probe->failed;
}

void probe_add(struct probe *probe, const void *start, size_t size)
{
	uintptr_t page_mask = getpagesize() - 1, first = (uintptr_t)start;

	for (uintptr_t at = first; at - first < size && !probe->failed; at = (at | page_mask) + 1) {
		if (probe->last && (at ^ (uintptr_t)probe->last) <= page_mask)
			continue;
		probe->last = (char *)at;
		probe->pending[probe->count++] = (struct iovec){ (void *)at, 1 };
		if (probe->count == PROBE_BATCH)
			probe_finish(probe);
	}
}

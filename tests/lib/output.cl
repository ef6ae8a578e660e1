// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <svmdev/stream.h>

kernel void hang(global atomic_int *state, int tag)
{
	printf("about to spin %d\n", tag);
	atomic_store(state, 1);
	while (atomic_load(state) == 1)
		;
}

kernel void stall_then_hang(global atomic_int *state, int tag, global atomic_int *stalled)
{
	printf("stuck\n");
	while (!atomic_load(stalled))
		;
	hang(state, tag);
}

kernel void flood(svmdev_stream os, int lines, global atomic_int *written)
{
	for (int n = 0, id = get_global_id(0); n < lines; n++) {
		if (n % 8) {
			printf("%d %d\n", id, n);
		} else {
			svmdev_put(os, id);
			svmdev_put(os, " ");
			svmdev_put(os, n);
			svmdev_endl(os);
		}
		atomic_fetch_add_explicit(written, 1, memory_order_relaxed);
	}
}

kernel void raw(constant char *text)
{
	printf("%s", text);
}

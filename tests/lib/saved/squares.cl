// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * squares-format1.bin is this, as the first release built it for x86-64-v2, and squares-arm64.bin
 * as it was built on arm64. Never make them again.
 */
kernel void squares(global int *out, int base)
{
	local int shared[8];

	shared[get_local_id(0)] = base + get_local_id(0);
	barrier(CLK_LOCAL_MEM_FENCE);
	out[get_global_id(0)] = shared[7 - get_local_id(0)] * shared[7 - get_local_id(0)];
	if (!get_global_id(0))
		printf("from %d\n", base);
}

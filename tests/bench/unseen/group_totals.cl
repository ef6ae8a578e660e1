// SPDX-License-Identifier: GPL-2.0 OR MIT
// Adds up the count and the quantity of the orders in each category, with atomics.
// range: 16384 in 128
// arguments: ushort[1048576]<200 uint[1048576]<50 out:uint[200] out:uint[200] uint=1048576

#define CATEGORIES 200

__kernel void group_totals(__global const ushort *category, __global const uint *quantity,
			   __global uint *counts, __global uint *totals, uint orders)
{
	__local uint local_counts[CATEGORIES];
	__local uint local_totals[CATEGORIES];

	for (uint i = get_local_id(0); i < CATEGORIES; i += get_local_size(0)) {
		local_counts[i] = 0;
		local_totals[i] = 0;
	}
	barrier(CLK_LOCAL_MEM_FENCE);

	for (uint i = get_global_id(0); i < orders; i += get_global_size(0)) {
		atomic_inc(&local_counts[category[i]]);
		atomic_add(&local_totals[category[i]], quantity[i]);
	}
	barrier(CLK_LOCAL_MEM_FENCE);

	for (uint i = get_local_id(0); i < CATEGORIES; i += get_local_size(0)) {
		if (local_counts[i]) {
			atomic_add(&counts[i], local_counts[i]);
			atomic_add(&totals[i], local_totals[i]);
		}
	}
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
// Packs the numbers of the rows whose value is in an interval at the start of each block.
// range: 2097152 in 256
// arguments: float[2097152] out:uint[2097152] out:uint[8192] float=0.25 float=0.625

__kernel void select_rows(__global const float *column, __global uint *selected,
			  __global uint *counts, float low, float high)
{
	size_t row = get_global_id(0), group = get_group_id(0);
	float value = column[row];
	uint keep = value >= low && value < high;
	uint place = work_group_scan_exclusive_add(keep);

	if (keep)
		selected[group * get_local_size(0) + place] = row;
	if (get_local_id(0) == get_local_size(0) - 1)
		counts[group] = place + keep;
}

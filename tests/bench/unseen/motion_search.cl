// SPDX-License-Identifier: GPL-2.0 OR MIT
// Finds the offset at which each 8x8 block best matches a padded reference frame.
// range: 640x480 in 8x8
// arguments: uchar[307200] uchar[316224] out:int[9600] out:uint[4800] int=640 int=648

#define BLOCK 8

__kernel void motion_search(__global const uchar *frame, __global const uchar *reference,
			    __global int2 *vectors, __global uint *costs, int width,
			    int reference_width)
{
	__local uchar block[BLOCK][BLOCK];
	int lx = get_local_id(0), ly = get_local_id(1);
	int x = get_global_id(0), y = get_global_id(1);
	uint sad = 0, best;

	block[ly][lx] = frame[y * width + x];
	barrier(CLK_LOCAL_MEM_FENCE);

	for (int j = 0; j < BLOCK; j++) {
		for (int i = 0; i < BLOCK; i++)
			sad += abs_diff(block[j][i], reference[(y + j) * reference_width + x + i]);
	}

	best = work_group_reduce_min(sad << 6 | ly << 3 | lx);
	if (lx == 0 && ly == 0) {
		int at = get_group_id(1) * get_num_groups(0) + get_group_id(0);

		vectors[at] = (int2)(best & 7, best >> 3 & 7) - BLOCK / 2;
		costs[at] = best >> 6;
	}
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
// Sorts each block of keys by a four-bit digit, splitting on one bit at a time.
// range: 262144 in 256
// arguments: uint[262144] out:uint[262144] local[1024] local[1024] uint=8

static uint inclusive_scan(__local uint *sums, uint value)
{
	uint lid = get_local_id(0);

	sums[lid] = value;
	barrier(CLK_LOCAL_MEM_FENCE);
	for (uint offset = 1; offset < get_local_size(0); offset *= 2) {
		if (lid >= offset)
			value += sums[lid - offset];
		barrier(CLK_LOCAL_MEM_FENCE);
		sums[lid] = value;
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	return value;
}

__kernel void radix_block_sort(__global const uint *input, __global uint *output,
			       __local uint *keys, __local uint *sums, uint first_bit)
{
	uint lid = get_local_id(0), size = get_local_size(0);
	uint key = input[get_global_id(0)];

	for (uint bit = first_bit; bit < first_bit + 4; bit++) {
		uint set = (key >> bit) & 1;
		uint ones_before = inclusive_scan(sums, set) - set;
		uint zeros = size - sums[size - 1];

		keys[set ? zeros + ones_before : lid - ones_before] = key;
		barrier(CLK_LOCAL_MEM_FENCE);
		key = keys[lid];
	}
	output[get_global_id(0)] = key;
}

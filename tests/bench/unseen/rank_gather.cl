// SPDX-License-Identifier: GPL-2.0 OR MIT
// Does one step of PageRank, with a sub-group for the incoming edges of each vertex.
// range: 32768 in 64
// arguments: uint[32768]*96 uint[32768]<97 uint[3145728]<32768 float[32768] out:float[32768]

#define DAMPING 0.85f

__kernel void rank_gather(__global const uint *first_edge, __global const uint *degree,
			  __global const uint *sources, __global const float *share,
			  __global float *rank)
{
	uint begin = get_group_id(0) * get_local_size(0);
	uint end = begin + get_local_size(0);
	uint lane = get_sub_group_local_id();
	float base = (1.0f - DAMPING) / get_global_size(0);

	for (uint v = begin + get_sub_group_id(); v < end; v += get_num_sub_groups()) {
		uint last = first_edge[v] + degree[v];
		float sum = 0.0f;

		for (uint e = first_edge[v] + lane; e < last; e += get_sub_group_size())
			sum += share[sources[e]];
		sum = sub_group_reduce_add(sum);
		if (lane == 0)
			rank[v] = base + DAMPING * sum;
	}
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
// Multiplies a matrix of four-bit weights, with a scale for every 32, by a vector.
// range: 131072 in 32
// arguments: uchar[8388608] float[524288] float[4096] out:float[4096] local[128] int=128

__kernel void q4_matvec(__global const uchar *weights, __global const float *scales,
			__global const float *x, __global float *y, __local float *partial,
			int blocks)
{
	int row = get_group_id(0), lid = get_local_id(0);
	float sum = 0.0f;

	for (int b = lid; b < blocks; b += get_local_size(0)) {
		int block = row * blocks + b;
		float acc = 0.0f;

		for (int i = 0; i < 4; i++) {
			uchar4 q = vload4(block * 4 + i, weights);
			float4 low = convert_float4(q & (uchar)15) - 8.0f;
			float4 high = convert_float4(q >> (uchar)4) - 8.0f;

			acc += dot(low, vload4(b * 8 + i, x));
			acc += dot(high, vload4(b * 8 + 4 + i, x));
		}
		sum += scales[block] * acc;
	}

	partial[lid] = sum;
	for (int stride = get_local_size(0) / 2; stride > 0; stride >>= 1) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (lid < stride)
			partial[lid] += partial[lid + stride];
	}
	if (lid == 0)
		y[row] = partial[0];
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
// Computes 512-point complex Fourier transforms in local memory, one for each work-group.
// range: 262144 in 256
// arguments: float[1048576] out:float[1048576]

#define POINTS 512

static float2 complex_multiply(float2 a, float2 b)
{
	return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

__kernel void batched_fft(__global const float2 *input, __global float2 *output)
{
	__local float2 data[POINTS];
	int lid = get_local_id(0);
	int base = get_group_id(0) * POINTS;
	float2 a = input[base + lid], b = input[base + lid + POINTS / 2];

	for (int span = 1; span < POINTS; span <<= 1) {
		int k = lid & (span - 1);
		int to = 2 * lid - k;
		float c, s = sincos(-M_PI_F * k / span, &c);

		b = complex_multiply(b, (float2)(c, s));
		data[to] = a + b;
		data[to + span] = a - b;
		barrier(CLK_LOCAL_MEM_FENCE);
		a = data[lid];
		b = data[lid + POINTS / 2];
		barrier(CLK_LOCAL_MEM_FENCE);
	}

	output[base + lid] = a;
	output[base + lid + POINTS / 2] = b;
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
// Computes causal attention with a running softmax, one query of one head for each work-item.
// range: 256x8 in 32x1
// arguments: float[65536] float[65536] float[65536] out:float[65536] int=256 float=0.17677

#define HEAD_SIZE 32

__kernel void causal_attention(__global const float *queries, __global const float *keys,
			       __global const float *values, __global float *output, int tokens,
			       float scale)
{
	int token = get_global_id(0);
	int head = get_global_id(1) * tokens * HEAD_SIZE;
	float q[HEAD_SIZE], acc[HEAD_SIZE];
	float highest = -INFINITY, total = 0.0f;

	for (int d = 0; d < HEAD_SIZE; d++) {
		q[d] = scale * queries[head + token * HEAD_SIZE + d];
		acc[d] = 0.0f;
	}

	for (int t = 0; t <= token; t++) {
		float score = 0.0f, top, decay, p;

		for (int d = 0; d < HEAD_SIZE; d++)
			score += q[d] * keys[head + t * HEAD_SIZE + d];
		top = fmax(highest, score);
		decay = exp(highest - top);
		p = exp(score - top);
		total = total * decay + p;
		for (int d = 0; d < HEAD_SIZE; d++)
			acc[d] = acc[d] * decay + p * values[head + t * HEAD_SIZE + d];
		highest = top;
	}

	for (int d = 0; d < HEAD_SIZE; d++)
		output[head + token * HEAD_SIZE + d] = acc[d] / total;
}

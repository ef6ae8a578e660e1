// SPDX-License-Identifier: GPL-2.0 OR MIT
// Normalises each row of activations, scales and shifts it, and applies GELU.
// range: 262144 in 128
// arguments: float[1572864] float[768] float[768] out:float[1572864] int=768 float=0.00001

static float gelu(float x)
{
	return 0.5f * x * (1.0f + tanh(0.79788456f * (x + 0.044715f * x * x * x)));
}

__kernel void norm_and_gelu(__global const float *input, __global const float *gamma,
			    __global const float *beta, __global float *output, int columns,
			    float epsilon)
{
	__global const float *x = input + get_group_id(0) * columns;
	__global float *y = output + get_group_id(0) * columns;
	int first = get_local_id(0), step = get_local_size(0);
	float sum = 0.0f, squares = 0.0f;
	float mean, scale;

	for (int i = first; i < columns; i += step)
		sum += x[i];
	mean = work_group_reduce_add(sum) / columns;

	for (int i = first; i < columns; i += step)
		squares += (x[i] - mean) * (x[i] - mean);
	scale = rsqrt(work_group_reduce_add(squares) / columns + epsilon);

	for (int i = first; i < columns; i += step)
		y[i] = gelu((x[i] - mean) * scale * gamma[i] + beta[i]);
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
// Computes alpha * (A * B^T + B * A^T) + beta * C for row-major matrices.
// range: 256x256
// arguments: float[65536] float[65536] float[65536] out:float[65536] float=1.5 float=0.5 int=256

__kernel void rank2k_update(__global const float *a, __global const float *b,
			    __global const float *c, __global float *result, float alpha,
			    float beta, int n)
{
	int j = get_global_id(0);
	int i = get_global_id(1);

	if (i < n && j < n) {
		float sum = 0.0f;

		for (int k = 0; k < n; k++)
			sum += a[i * n + k] * b[j * n + k] + b[i * n + k] * a[j * n + k];
		result[i * n + j] = alpha * sum + beta * c[i * n + j];
	}
}

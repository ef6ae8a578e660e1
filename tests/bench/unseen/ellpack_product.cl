// SPDX-License-Identifier: GPL-2.0 OR MIT
// Multiplies a sparse matrix in ELLPACK-R form by a vector.
// range: 131072 in 128
// arguments: float[3145728] int[3145728]<131072 int[131072]<25 float[131072] out:float[131072]

__kernel void ellpack_product(__global const float *restrict values,
			      __global const int *restrict columns,
			      __global const int *restrict lengths,
			      __global const float *restrict x, __global float *restrict y)
{
	int row = get_global_id(0);
	int rows = get_global_size(0);
	int length = lengths[row];
	float sum = 0.0f;

	for (int k = 0; k < length; k++) {
		int at = k * rows + row;

		sum += values[at] * x[columns[at]];
	}
	y[row] = sum;
}

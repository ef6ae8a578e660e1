// SPDX-License-Identifier: GPL-2.0 OR MIT
// Computes the Euclidean distance of each point from each centre. Dimension 0 is the row.
// range: 4096x128
// arguments: double[98304] double[3072] out:double[524288] int=128 int=24

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void distance_matrix(__global const double *points, __global const double *centres,
			      __global double *distances, int centre_count, int features)
{
	int row = get_global_id(0);
	int col = get_global_id(1);
	double sum = 0.0;

	for (int f = 0; f < features; f++) {
		double diff = points[row * features + f] - centres[col * features + f];

		sum += diff * diff;
	}
	distances[row * centre_count + col] = sqrt(sum);
}

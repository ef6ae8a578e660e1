// SPDX-License-Identifier: GPL-2.0 OR MIT
// Advances a 3D acoustic wave with an eighth-order stencil. The last dimension is contiguous.
// range: 120x120x120
// arguments: float[2097152] float[2097152] float[2097152] out:float[2097152] int=128 int=128

#define RADIUS 4

__constant float weights[RADIUS + 1] = { -2.8472222f, 1.6f, -0.2f, 0.0253968f, -0.0017857f };

__kernel void acoustic_wave(__global const float *now, __global const float *before,
			    __global const float *velocity, __global float *after, int ny, int nz)
{
	int i = get_global_id(0) + RADIUS;
	int j = get_global_id(1) + RADIUS;
	int k = get_global_id(2) + RADIUS;
	int plane = ny * nz;
	int at = i * plane + j * nz + k;
	float laplacian = 3.0f * weights[0] * now[at];

	for (int r = 1; r <= RADIUS; r++) {
		float sum = now[at - r] + now[at + r];

		sum += now[at - r * nz] + now[at + r * nz];
		sum += now[at - r * plane] + now[at + r * plane];
		laplacian += weights[r] * sum;
	}
	after[at] = 2.0f * now[at] - before[at] + 0.1f * velocity[at] * velocity[at] * laplacian;
}

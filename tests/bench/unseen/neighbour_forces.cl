// SPDX-License-Identifier: GPL-2.0 OR MIT
// Sums softened Lennard-Jones forces over neighbour lists in a periodic box.
// range: 32768 in 128
// arguments: float[131072] int[1572864]<32768 out:float[131072] int=48 float=0.2 float=0.02

__kernel void neighbour_forces(__global const float4 *positions, __global const int *neighbours,
			       __global float4 *forces, int count, float cutoff2, float sigma2)
{
	int atom = get_global_id(0), atoms = get_global_size(0);
	float3 here = positions[atom].xyz;
	float3 force = 0.0f;
	float energy = 0.0f;

	for (int n = 0; n < count; n++) {
		int other = neighbours[n * atoms + atom];
		float3 d = here - positions[other].xyz;
		float r2;

		d -= rint(d);
		r2 = dot(d, d);
		if (other != atom && r2 < cutoff2) {
			float inverse = 1.0f / (r2 + 0.5f * sigma2);
			float s2 = sigma2 * inverse;
			float s6 = s2 * s2 * s2;

			force += 24.0f * s6 * (2.0f * s6 - 1.0f) * inverse * d;
			energy += 2.0f * s6 * (s6 - 1.0f);
		}
	}
	forces[atom] = (float4)(force, energy);
}

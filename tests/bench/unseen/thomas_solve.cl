// SPDX-License-Identifier: GPL-2.0 OR MIT
// Solves interleaved tridiagonal systems from implicit diffusion, one for each work-item.
// range: 16384
// arguments: double[1048576] double[1048576] out:double[1048576] int=16384 double=0.8

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define UNKNOWNS 64

__kernel void thomas_solve(__global const double *diffusivity, __global const double *rhs,
			   __global double *x, int systems, double ratio)
{
	int s = get_global_id(0);
	double upper[UNKNOWNS], partial[UNKNOWNS];
	double off, value;

	if (s >= systems)
		return;

	off = -ratio * diffusivity[s];
	upper[0] = off / (1.0 - off);
	partial[0] = rhs[s] / (1.0 - off);
	for (int i = 1; i < UNKNOWNS; i++) {
		double pivot;

		off = -ratio * diffusivity[i * systems + s];
		pivot = 1.0 / (1.0 - 2.0 * off - off * upper[i - 1]);
		upper[i] = off * pivot;
		partial[i] = (rhs[i * systems + s] - off * partial[i - 1]) * pivot;
	}

	value = 0.0;
	for (int i = UNKNOWNS - 1; i >= 0; i--) {
		value = partial[i] - upper[i] * value;
		x[i * systems + s] = value;
	}
}

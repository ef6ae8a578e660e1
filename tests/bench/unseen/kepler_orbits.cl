// SPDX-License-Identifier: GPL-2.0 OR MIT
// Solves Kepler's equation by Newton's method, and gives each body's distance and true anomaly.
// range: 131072
// arguments: double[131072] double[131072] out:double[262144] double=1e-12

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void kepler_orbits(__global const double *phase, __global const double *shape,
			    __global double2 *polar, double tolerance)
{
	size_t body = get_global_id(0);
	double mean = 2.0 * M_PI * phase[body];
	double e = 0.95 * shape[body];
	double anomaly = e < 0.8 ? mean : M_PI;
	double along, across;

	for (int i = 0; i < 30; i++) {
		double delta = (anomaly - e * sin(anomaly) - mean) / (1.0 - e * cos(anomaly));

		anomaly -= delta;
		if (fabs(delta) < tolerance)
			break;
	}

	along = cos(anomaly) - e;
	across = sqrt(1.0 - e * e) * sin(anomaly);
	polar[body] = (double2)(hypot(along, across), atan2(across, along));
}

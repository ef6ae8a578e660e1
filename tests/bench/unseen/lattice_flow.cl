// SPDX-License-Identifier: GPL-2.0 OR MIT
// Streams and collides a periodic D2Q9 lattice Boltzmann fluid with solid cells.
// range: 768x512 in 64x1
// arguments: float[3538944] uchar[393216]<32 out:float[3538944] int=768 int=512 float=1.2

__constant int cx[9] = { 0, 1, 0, -1, 0, 1, -1, -1, 1 };
__constant int cy[9] = { 0, 0, 1, 0, -1, 1, 1, -1, -1 };
__constant int opposite[9] = { 0, 3, 4, 1, 2, 7, 8, 5, 6 };
__constant float weight[9] = { 4.0f / 9,  1.0f / 9,  1.0f / 9,	1.0f / 9, 1.0f / 9,
			       1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36 };

__kernel void lattice_flow(__global const float *src, __global const uchar *is_fluid,
			   __global float *dst, int nx, int ny, float omega)
{
	int x = get_global_id(0), y = get_global_id(1);
	int cells = nx * ny, cell = y * nx + x;
	float rho = 0.0f, ux = 0.0f, uy = 0.0f;
	float f[9];

	for (int q = 0; q < 9; q++) {
		int from_x = (x - cx[q] + nx) % nx;
		int from_y = (y - cy[q] + ny) % ny;

		f[q] = src[q * cells + from_y * nx + from_x];
		rho += f[q];
		ux += cx[q] * f[q];
		uy += cy[q] * f[q];
	}

	if (!is_fluid[cell]) {
		for (int q = 0; q < 9; q++)
			dst[q * cells + cell] = f[opposite[q]];
		return;
	}

	ux /= rho;
	uy /= rho;
	for (int q = 0; q < 9; q++) {
		float cu = 3.0f * (cx[q] * ux + cy[q] * uy);
		float shape = 1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy);

		dst[q * cells + cell] = f[q] + omega * (weight[q] * rho * shape - f[q]);
	}
}

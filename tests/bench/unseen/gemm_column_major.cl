// SPDX-License-Identifier: GPL-2.0 OR MIT
// Multiplies column-major matrices in local tiles, with four results for each work-item.
// range: 384x96 in 32x8
// arguments: float[147456] float[147456] out:float[147456] int=384 int=384

#define TILE 32
#define WORK 4
#define STEP (TILE / WORK)

__kernel void gemm_column_major(__global const float *a, __global const float *b, __global float *c,
				int m, int depth)
{
	__local float tile_a[TILE][TILE];
	__local float tile_b[TILE][TILE];
	const int row = get_local_id(0);
	const int col = get_local_id(1);
	const int global_row = TILE * get_group_id(0) + row;
	const int global_col = TILE * get_group_id(1) + col;
	float acc[WORK];

	for (int w = 0; w < WORK; w++)
		acc[w] = 0.0f;

	for (int t = 0; t < depth; t += TILE) {
		for (int w = 0; w < WORK; w++) {
			tile_a[col + w * STEP][row] = a[(t + col + w * STEP) * m + global_row];
			tile_b[col + w * STEP][row] = b[(global_col + w * STEP) * depth + t + row];
		}
		barrier(CLK_LOCAL_MEM_FENCE);

		for (int k = 0; k < TILE; k++) {
			for (int w = 0; w < WORK; w++)
				acc[w] += tile_a[k][row] * tile_b[col + w * STEP][k];
		}
		barrier(CLK_LOCAL_MEM_FENCE);
	}

	for (int w = 0; w < WORK; w++)
		c[(global_col + w * STEP) * m + global_row] = acc[w];
}

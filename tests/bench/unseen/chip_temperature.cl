// SPDX-License-Identifier: GPL-2.0 OR MIT
// Advances the temperature of a chip by one step, from a local tile with a halo.
// range: 1536x1536 in 16x16
// arguments: float[2359296] float[2359296] out:float[2359296] int=1536 int=1536 float=0.1

#define BLOCK	16
#define AMBIENT 0.3f
#define LEAKAGE 0.05f

__kernel void chip_temperature(__global const float *temp, __global const float *power,
			       __global float *next, int width, int height, float step)
{
	__local float tile[BLOCK + 2][BLOCK + 2];
	int x = get_global_id(0), y = get_global_id(1);
	int tx = get_local_id(0) + 1, ty = get_local_id(1) + 1;
	int at = y * width + x;
	float centre = temp[at];
	float flow;

	tile[ty][tx] = centre;
	if (tx == 1)
		tile[ty][0] = x > 0 ? temp[at - 1] : centre;
	if (tx == BLOCK)
		tile[ty][BLOCK + 1] = x < width - 1 ? temp[at + 1] : centre;
	if (ty == 1)
		tile[0][tx] = y > 0 ? temp[at - width] : centre;
	if (ty == BLOCK)
		tile[BLOCK + 1][tx] = y < height - 1 ? temp[at + width] : centre;
	barrier(CLK_LOCAL_MEM_FENCE);

	flow = tile[ty][tx - 1] + tile[ty][tx + 1] + tile[ty - 1][tx] + tile[ty + 1][tx];
	flow -= 4.0f * centre;
	next[at] = centre + step * (power[at] + flow + LEAKAGE * (AMBIENT - centre));
}

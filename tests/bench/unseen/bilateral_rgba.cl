// SPDX-License-Identifier: GPL-2.0 OR MIT
// Smooths an RGBA picture with a 5x5 bilateral filter.
// range: 384x256 in 16x8
// arguments: uchar[393216] out:uchar[393216] int=384 int=256 float=2.0 float=90.0

#define RADIUS 2

__kernel void bilateral_rgba(__global const uchar4 *src, __global uchar4 *dst, int width,
			     int height, float sigma_space, float sigma_colour)
{
	int x = get_global_id(0), y = get_global_id(1);
	float space = -0.5f / (sigma_space * sigma_space);
	float colour = -0.5f / (sigma_colour * sigma_colour);
	float4 centre, sum = 0.0f;
	float total = 0.0f;

	if (x >= width || y >= height)
		return;

	centre = convert_float4(src[y * width + x]);
	for (int dy = -RADIUS; dy <= RADIUS; dy++) {
		for (int dx = -RADIUS; dx <= RADIUS; dx++) {
			int sx = clamp(x + dx, 0, width - 1);
			int sy = clamp(y + dy, 0, height - 1);
			float4 pixel = convert_float4(src[sy * width + sx]);
			float3 diff = pixel.xyz - centre.xyz;
			float w = exp(space * (dx * dx + dy * dy) + colour * dot(diff, diff));

			sum += w * pixel;
			total += w;
		}
	}
	dst[y * width + x] = convert_uchar4_sat_rte(sum / total);
}

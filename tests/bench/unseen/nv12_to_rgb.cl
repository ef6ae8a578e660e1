// SPDX-License-Identifier: GPL-2.0 OR MIT
// Converts an NV12 frame to packed RGB, with a 2x2 block for each work-item.
// range: 960x540
// arguments: uchar[2073600] uchar[1036800] out:uchar[6220800] int=1920

static void put_pixel(__global uchar *rgb, int luma, int u, int v)
{
	int c = 298 * (luma - 16) + 128;

	rgb[0] = convert_uchar_sat((c + 409 * v) >> 8);
	rgb[1] = convert_uchar_sat((c - 100 * u - 208 * v) >> 8);
	rgb[2] = convert_uchar_sat((c + 516 * u) >> 8);
}

__kernel void nv12_to_rgb(__global const uchar *luma, __global const uchar *chroma,
			  __global uchar *rgb, int width)
{
	int x = 2 * get_global_id(0), y = 2 * get_global_id(1);
	int u = chroma[y / 2 * width + x] - 128;
	int v = chroma[y / 2 * width + x + 1] - 128;
	int top = mad24(y, width, x), bottom = top + width;

	put_pixel(rgb + 3 * top, luma[top], u, v);
	put_pixel(rgb + 3 * top + 3, luma[top + 1], u, v);
	put_pixel(rgb + 3 * bottom, luma[bottom], u, v);
	put_pixel(rgb + 3 * bottom + 3, luma[bottom + 1], u, v);
}

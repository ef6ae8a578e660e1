// SPDX-License-Identifier: GPL-2.0 OR MIT
// Replaces each pixel of a grey picture with the median of its 3x3 neighbourhood.
// range: 1920x1080
// arguments: uchar[2073600] out:uchar[2073600] int=1920 int=1080

static uchar middle(uchar a, uchar b, uchar c)
{
	return max(min(a, b), min(max(a, b), c));
}

__kernel void despeckle(__global const uchar *src, __global uchar *dst, int width, int height)
{
	int x = get_global_id(0), y = get_global_id(1);
	int left = max(x - 1, 0), right = min(x + 1, width - 1);
	uchar low = 0, high = 255, mid[3];

	for (int i = 0; i < 3; i++) {
		__global const uchar *row = src + clamp(y + i - 1, 0, height - 1) * width;
		uchar a = row[left], b = row[x], c = row[right];

		low = max(low, min(a, min(b, c)));
		high = min(high, max(a, max(b, c)));
		mid[i] = middle(a, b, c);
	}
	dst[y * width + x] = middle(low, middle(mid[0], mid[1], mid[2]), high);
}

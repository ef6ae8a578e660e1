// SPDX-License-Identifier: GPL-2.0 OR MIT
// Computes a padded convolution layer with a bias and a leaky ReLU, in CHW order.
// range: 56x56x16
// arguments: float[50176] float[2304] float[16] out:float[50176] int=16 int=56 int=56 int=3

__kernel void conv_layer(__global const float *input, __global const float *filters,
			 __global const float *bias, __global float *output, int channels,
			 int height, int width, int size)
{
	int x = get_global_id(0), y = get_global_id(1), f = get_global_id(2);
	int pad = size / 2;
	float sum = bias[f];

	for (int c = 0; c < channels; c++) {
		__global const float *plane = input + c * height * width;
		__global const float *filter = filters + (f * channels + c) * size * size;

		for (int ky = 0; ky < size; ky++) {
			for (int kx = 0; kx < size; kx++) {
				int iy = y + ky - pad, ix = x + kx - pad;

				if (iy >= 0 && iy < height && ix >= 0 && ix < width)
					sum += plane[iy * width + ix] * filter[ky * size + kx];
			}
		}
	}
	output[(f * height + y) * width + x] = sum > 0.0f ? sum : 0.1f * sum;
}

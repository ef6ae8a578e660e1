// SPDX-License-Identifier: GPL-2.0 OR MIT
// Casts rays through a volume of bytes with a colour table, until each is opaque or leaves.
// range: 256x256 in 8x8
// arguments: uchar[2097152] float[1024] out:float[262144] int=128 float=0.25

struct ray {
	float3 origin;
	float3 direction;
};

static float2 cross_box(struct ray ray, float size)
{
	float3 a = -ray.origin / ray.direction;
	float3 b = (size - ray.origin) / ray.direction;
	float3 in = fmin(a, b), out = fmax(a, b);

	return (float2)(fmax(fmax(in.x, in.y), in.z), fmin(fmin(out.x, out.y), out.z));
}

__kernel void volume_render(__global const uchar *volume, __constant float4 *palette,
			    __global float4 *picture, int size, float density)
{
	int x = get_global_id(0), y = get_global_id(1);
	int width = get_global_size(0), height = get_global_size(1);
	float u = (x + 0.5f) / width - 0.5f, v = (y + 0.5f) / height - 0.5f;
	struct ray ray;
	float4 sum = 0.0f;
	float2 span;

	ray.origin = (float3)(0.47f, 0.52f, -1.1f) * (float)size;
	ray.direction = normalize((float3)(u, v, 1.0f));
	span = cross_box(ray, size);

	for (float t = span.x + 0.5f; t < span.y; t += 1.0f) {
		int3 cell = clamp(convert_int3(ray.origin + t * ray.direction), 0, size - 1);
		float4 colour = palette[volume[(cell.z * size + cell.y) * size + cell.x]];
		float alpha = colour.w * density;

		sum += (1.0f - sum.w) * alpha * (float4)(colour.xyz, 1.0f);
		if (sum.w > 0.98f)
			break;
	}
	picture[y * width + x] = sum;
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each kernel gets random floats in [0, 1), random words, its output, and its problem's size. */
#define ARGUMENTS global const float *x, global const uint *words, global float *out, int n

#define TILE  16
#define GROUP 256

kernel void triad(ARGUMENTS)
{
	int i = get_global_id(0);

	if (i < n)
		out[i] = x[i] + 3.0f * x[n + i];
}

kernel void rotate4(ARGUMENTS)
{
	size_t i = get_global_id(0);
	float4 v = vload4(i, x);

	for (int turn = 0; turn < 16; turn++)
		v = v * 0.6f + v.yzwx * 0.4f;
	out[i] = dot(v, (float4)(1, 2, 3, 4));
}

float normal_below(float d)
{
	float k = 1 / (1 + 0.2316419f * fabs(d));
	float series = 1.781477937f + k * (-1.821255978f + k * 1.330274429f);
	float tail = 0.39894228f * exp(-d * d / 2) * k *
		     (0.31938153f + k * (-0.356563782f + k * series));

	return d > 0 ? 1 - tail : tail;
}

kernel void options(ARGUMENTS)
{
	size_t i = get_global_id(0);
	float price = 10 + 90 * x[i], years = 1 + x[n + i], spread = 0.3f * sqrt(years);
	float d = (log(price / 50) + 0.065f * years) / spread;

	out[i] = price * normal_below(d) - 50 * exp(-0.02f * years) * normal_below(d - spread);
}

kernel void waves(ARGUMENTS)
{
	size_t i = get_global_id(0);

	out[i] = sin(20 * x[i]) * cos(7 * x[n + i]) + pow(1 + x[i], 2.5f) + tanh(x[n + i]);
}

kernel void gravity(ARGUMENTS)
{
	int i = get_global_id(0);
	float pull = 0;

	for (int j = 0; j < n; j++) {
		float dx = x[j] - x[i], dy = x[n + j] - x[n + i], dz = x[2 * n + j] - x[2 * n + i];
		float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);

		pull += fabs(dx) * inverse * inverse * inverse;
	}
	out[i] = pull;
}

kernel void product(ARGUMENTS)
{
	int column = get_global_id(0), row = get_global_id(1);
	float sum = 0;

	for (int k = 0; k < n; k++)
		sum += x[row * n + k] * x[(n + k) * n + column];
	out[row * n + column] = sum;
}

kernel void mandelbrot(ARGUMENTS)
{
	float re = get_global_id(0) * 2.5f / n - 2, im = get_global_id(1) * 2.5f / n - 1.25f;
	float a = 0, b = 0;
	int steps = 0;

	for (; steps < 256 && a * a + b * b < 4; steps++) {
		float next = a * a - b * b + re;

		b = 2 * a * b + im;
		a = next;
	}
	out[get_global_id(1) * n + get_global_id(0)] = steps;
}

kernel void collatz(ARGUMENTS)
{
	uint value = words[get_global_id(0)] % 100000 + 1;
	int steps = 0;

	for (; value != 1; steps++) {
		if (value & 1)
			value = 3 * value + 1;
		else
			value /= 2;
	}
	out[get_global_id(0)] = steps;
}

kernel void heat(ARGUMENTS)
{
	int column = get_global_id(0), row = get_global_id(1), i = row * n + column;

	if (column > 0 && row > 0 && column < n - 1 && row < n - 1)
		out[i] = 0.2f * (x[i] + x[i - 1] + x[i + 1] + x[i - n] + x[i + n]);
	else
		out[i] = x[i];
}

kernel void blur(ARGUMENTS)
{
	int column = get_global_id(0), row = get_global_id(1);
	float sum = 0;

	for (int dy = -2; dy <= 2; dy++) {
		for (int dx = -2; dx <= 2; dx++)
			sum += x[clamp(row + dy, 0, n - 1) * n + clamp(column + dx, 0, n - 1)];
	}
	out[row * n + column] = sum / 25;
}

kernel void tiled_product(ARGUMENTS)
{
	int column = get_global_id(0), row = get_global_id(1);
	int across = get_local_id(0), down = get_local_id(1);
	local float left[TILE][TILE], right[TILE][TILE];
	float sum = 0;

	for (int base = 0; base < n; base += TILE) {
		left[down][across] = x[row * n + base + across];
		right[down][across] = x[(n + base + down) * n + column];
		barrier(CLK_LOCAL_MEM_FENCE);
		for (int k = 0; k < TILE; k++)
			sum += left[down][k] * right[k][across];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	out[row * n + column] = sum;
}

kernel void transpose(ARGUMENTS)
{
	int across = get_local_id(0), down = get_local_id(1);
	local float tile[TILE][TILE + 1];

	tile[down][across] = x[get_global_id(1) * n + get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	out[(get_group_id(0) * TILE + down) * n + get_group_id(1) * TILE + across] =
		tile[across][down];
}

kernel void reduce(ARGUMENTS)
{
	int id = get_local_id(0);
	local float sums[GROUP];

	sums[id] = x[get_global_id(0)];
	for (int stride = get_local_size(0) / 2; stride; stride /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (id < stride)
			sums[id] += sums[id + stride];
	}
	if (!id)
		out[get_group_id(0)] = sums[0];
}

kernel void scan(ARGUMENTS)
{
	int id = get_local_id(0);
	local float sums[GROUP];

	sums[id] = x[get_global_id(0)];
	for (int reach = 1; reach < GROUP; reach *= 2) {
		float before;

		barrier(CLK_LOCAL_MEM_FENCE);
		before = id >= reach ? sums[id - reach] : 0;
		barrier(CLK_LOCAL_MEM_FENCE);
		sums[id] += before;
	}
	out[get_global_id(0)] = sums[id];
}

kernel void chase(ARGUMENTS)
{
	uint at = get_global_id(0);
	float sum = 0;

	for (int hop = 0; hop < 32; hop++) {
		at = words[at] & (n - 1);
		sum += x[at];
	}
	out[get_global_id(0)] = sum;
}

kernel void sparse_rows(ARGUMENTS)
{
	int row = get_global_id(0), end = row * 32 + words[row] % 32;
	float sum = 0;

	for (int k = row * 32; k <= end; k++)
		sum += x[k] * x[words[k] & (n - 1)];
	out[row] = sum;
}

/* A group counts its own share, so every run gives the same result. */
kernel void histogram(ARGUMENTS)
{
	int id = get_local_id(0);
	local uint bins[GROUP];

	bins[id] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	for (int k = 0; k < 16; k++)
		atomic_inc(&bins[words[(get_group_id(0) * 16 + k) * GROUP + id] % GROUP]);
	barrier(CLK_LOCAL_MEM_FENCE);
	out[get_global_id(0)] = bins[id];
}

/* Floats that are not negative order as their bits do. */
kernel void maxima(ARGUMENTS)
{
	size_t i = get_global_id(0);

	atomic_max((volatile global int *)out + words[i] % 65536, as_int(x[i]));
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
// Prices American put options on a binomial tree, one for each work-group.
// range: 65536 in 128
// arguments: float[2048] out:float[512] local[516] float=0.03

__kernel void american_put(__global const float4 *options, __global float *prices,
			   __local float *value, float rate)
{
	int node = get_local_id(0), steps = get_local_size(0);
	float4 option = options[get_group_id(0)];
	float spot = mix(60.0f, 100.0f, option.x);
	float strike = mix(80.0f, 120.0f, option.y);
	float dt = mix(0.25f, 2.0f, option.z) / steps;
	float jump = mix(0.15f, 0.5f, option.w) * sqrt(dt);
	float up = exp(jump), down = 1.0f / up;
	float discount = exp(-rate * dt);
	float p = (exp(rate * dt) - down) / (up - down);
	float price = spot * exp(jump * (2 * node - steps));

	value[node] = fmax(strike - price, 0.0f);
	if (node == 0)
		value[steps] = fmax(strike - spot * exp(jump * steps), 0.0f);
	barrier(CLK_LOCAL_MEM_FENCE);

	for (int level = steps; level > 0; level--) {
		float held = 0.0f;

		price *= up;
		if (node < level)
			held = discount * (p * value[node + 1] + (1.0f - p) * value[node]);
		barrier(CLK_LOCAL_MEM_FENCE);
		if (node < level)
			value[node] = fmax(held, strike - price);
		barrier(CLK_LOCAL_MEM_FENCE);
	}

	if (node == 0)
		prices[get_group_id(0)] = value[0];
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
// Simulates price paths, and gives the discounted payoff of an Asian call on each.
// range: 16384
// arguments: uint[16384] out:float[16384] int=64 float=100 float=95 float=0.05 float=0.3

static float uniform_random(uint *state)
{
	uint x = *state;

	x ^= x << 13;
	x ^= x >> 17;
	x ^= x << 5;
	*state = x;
	return ((x >> 8) + 1) * (1.0f / 16777216.0f);
}

__kernel void asian_paths(__global const uint *seeds, __global float *payoffs, int steps,
			  float spot, float strike, float rate, float volatility)
{
	int path = get_global_id(0);
	uint state = seeds[path] | 1;
	float dt = 1.0f / steps;
	float drift = (rate - 0.5f * volatility * volatility) * dt;
	float spread = volatility * sqrt(dt);
	float price = spot, sum = 0.0f;

	for (int i = 0; i < steps; i += 2) {
		float radius = sqrt(-2.0f * log(uniform_random(&state)));
		float angle = 2.0f * M_PI_F * uniform_random(&state);

		price *= exp(drift + spread * radius * cos(angle));
		sum += price;
		price *= exp(drift + spread * radius * sin(angle));
		sum += price;
	}
	payoffs[path] = exp(-rate) * fmax(sum / steps - strike, 0.0f);
}

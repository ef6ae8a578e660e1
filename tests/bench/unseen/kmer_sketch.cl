// SPDX-License-Identifier: GPL-2.0 OR MIT
// Hashes the 21-mers of a DNA sequence, and counts them in a count-min sketch.
// range: 262144
// arguments: uchar[262164]<4 out:uint[196608] int=21 int=3 uint=65536

static ulong scramble(ulong h)
{
	h = (h ^ (h >> 33)) * 0xff51afd7ed558ccdUL;
	h = (h ^ (h >> 33)) * 0xc4ceb9fe1a85ec53UL;
	return h ^ (h >> 33);
}

__kernel void kmer_sketch(__global const uchar *bases, __global atomic_uint *sketch, int k,
			  int rows, uint width)
{
	size_t start = get_global_id(0);
	ulong forward = 0, reverse = 0, hash;

	for (int i = 0; i < k; i++) {
		ulong base = bases[start + i];

		forward = forward << 2 | base;
		reverse |= (3 - base) << (2 * i);
	}

	hash = min(forward, reverse);
	for (int row = 0; row < rows; row++) {
		hash = scramble(hash + row);
		atomic_fetch_add_explicit(&sketch[row * width + (uint)hash % width], 1,
					  memory_order_relaxed);
	}
}

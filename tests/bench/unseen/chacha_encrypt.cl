// SPDX-License-Identifier: GPL-2.0 OR MIT
// Encrypts a message with ChaCha20, one 64-byte block for each work-item.
// range: 131072 in 64
// arguments: uint[2097152] uint[8] uint[3] out:uint[2097152]

static void quarter_round(uint *x, int a, int b, int c, int d)
{
	x[a] += x[b];
	x[d] = rotate(x[d] ^ x[a], 16U);
	x[c] += x[d];
	x[b] = rotate(x[b] ^ x[c], 12U);
	x[a] += x[b];
	x[d] = rotate(x[d] ^ x[a], 8U);
	x[c] += x[d];
	x[b] = rotate(x[b] ^ x[c], 7U);
}

__kernel void chacha_encrypt(__global const uint *plain, __constant uint *key,
			     __constant uint *nonce, __global uint *cipher)
{
	uint block = get_global_id(0);
	uint state[16] = { 0x61707865, 0x3320646e, 0x79622d32, 0x6b206574 };
	uint x[16];

	for (int i = 0; i < 8; i++)
		state[4 + i] = key[i];
	state[12] = block;
	for (int i = 0; i < 3; i++)
		state[13 + i] = nonce[i];
	for (int i = 0; i < 16; i++)
		x[i] = state[i];

	for (int i = 0; i < 10; i++) {
		quarter_round(x, 0, 4, 8, 12);
		quarter_round(x, 1, 5, 9, 13);
		quarter_round(x, 2, 6, 10, 14);
		quarter_round(x, 3, 7, 11, 15);
		quarter_round(x, 0, 5, 10, 15);
		quarter_round(x, 1, 6, 11, 12);
		quarter_round(x, 2, 7, 8, 13);
		quarter_round(x, 3, 4, 9, 14);
	}

	for (int i = 0; i < 16; i++)
		cipher[block * 16 + i] = plain[block * 16 + i] ^ (x[i] + state[i]);
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
// Computes a table-driven checksum, in the manner of CRC-32, of packets of different lengths.
// range: 16384
// arguments: uchar[8388608] uint[16384]*512 ushort[16384]<449 uint[256] out:uint[16384]

#define HEADER_BYTES 64

__kernel void packet_checksum(__global const uchar *data, __global const uint *offsets,
			      __global const ushort *payload_bytes, __constant uint *table,
			      __global uint *checksums)
{
	size_t id = get_global_id(0);
	uint at = offsets[id];
	uint length = HEADER_BYTES + payload_bytes[id];
	uint crc = 0xffffffff;

	while (length--)
		crc = table[(crc ^ data[at++]) & 0xff] ^ (crc >> 8);
	checksums[id] = ~crc;
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "target/cpu/runtime.h"

/* x86-64-v2 cannot convert a half. One is passed in the low bits of a vector register. */
float __extendhfsf2(float half);
float __truncdfhf2(double value);
float __truncsfhf2(float value);

static uint32_t bits_of_float(float value)
{
	return __builtin_bit_cast(uint32_t, value);
}

static uint64_t bits_of_double(double value)
{
	return __builtin_bit_cast(uint64_t, value);
}

static float float_of(uint32_t bits)
{
	return __builtin_bit_cast(float, bits);
}

/* It copies upwards, which memmove() relies on. */
void *memcpy(void *to, const void *from, size_t size)
{
	void *next = to;

	__asm__ volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(size) : : "memory");
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	if ((uintptr_t)to - (uintptr_t)from >= size)
		return memcpy(to, from, size);
	while (size--)
		((char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	void *next = to;

	__asm__ volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(byte) : "memory");
	return to;
}

float __extendhfsf2(float half)
{
	uint32_t bits = bits_of_float(half), magnitude = (bits & 0x7fff) << 13;

	if ((bits & 0x7c00) == 0x7c00)
		magnitude |= 0x7f800000;
	else
		magnitude = bits_of_float(float_of(magnitude) * 0x1p112f);
	return float_of(magnitude | (bits & 0x8000) << 16);
}

static uint32_t rounded_half_bits(double magnitude)
{
	uint64_t bits = bits_of_double(magnitude);

	if (__builtin_isnan(magnitude))
		return 0x7e00;
	if (magnitude >= 0x1p16)
		return 0x7c00;
	/*
	 * The last bit of this sum has the weight of the smallest half, so the addition does the
	 * rounding.
	 */
	if (magnitude < 1 / 0x1p14)
		return bits_of_double(magnitude + 0x1p28) & 0x7ff;
	bits += (1ULL << 41) - 1 + (bits >> 42 & 1);
	return (bits >> 42) - ((1023 - 15) << 10);
}

float __truncdfhf2(double value)
{
	uint32_t sign = bits_of_double(value) >> 48 & 0x8000;

	return float_of(sign | rounded_half_bits(__builtin_fabs(value)));
}

float __truncsfhf2(float value)
{
	return __truncdfhf2(value);
}

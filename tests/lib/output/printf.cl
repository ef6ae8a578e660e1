// SPDX-License-Identifier: GPL-2.0 OR MIT
kernel void integer(constant char *format, long value, int wide)
{
	if (wide)
		printf(format, value);
	else
		printf(format, (int)value);
}

kernel void real(constant char *format, double value, int wide)
{
	if (wide)
		printf(format, value);
	else
		printf(format, (float)value);
}

kernel void text(constant char *format, constant char *text, global int *result)
{
	*result = printf(format, text);
}

kernel void vectors(void)
{
	printf("%v2hhd %v3hhu %#v4hx\n", (char2)(-1, 2), (uchar3)(255, 0, 7),
	       (short4)(-1, 0, 16, 255));
	printf("%+03v3hld %v2lu %v8hlo\n", (int3)(1, -2, 3), (ulong2)(-1, 0), (uint8)(8));
	printf("%.1v4hlf %v2lg %v3hla\n", (float4)(1, 2.5f, -3, 1e3f), (double2)(1e100, 0.1),
	       (float3)(1, 0.75f, 0));
	printf("%v16hhX then %d\n", (uchar16)(171), 5);
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void halves(void)
{
	printf("%.2v4hf %v3hg %f\n", (half4)(1, -2.5h, 0.125h, 65504),
	       (half3)(0x1p-24h, INFINITY, 3), 1.5h);
}

kernel void mixed(long address)
{
	printf("%c%3c|%-3c|%s %5.2s|%% %p %lu %hhd %*d|%.*f\n", 'a', 'b', 'c', "one", "two",
	       (global int *)address, get_global_size(0), 200, -3, 7, 1, 0.25f);
}

kernel void wrong(global int *result)
{
	result[0] = printf("%f %d %v2hld %s %n %d|", 1, 2.0f, 3, 4, result);
	result[1] = printf("50%");
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
global int runs;

kernel void count(global int *out)
{
	*out = ++runs;
}

kernel void peek(global int *from, global int *to)
{
	*to = *from;
}

kernel void poke(global int *to)
{
	printf("last words\n");
	*to = 1;
}

kernel void spin(global atomic_int *go)
{
	atomic_store(go, 1);
	while (atomic_load(go))
		;
}

kernel void one_of_many(global atomic_int *go, global int *to)
{
	if (get_group_id(0) == 0)
		*to = 1;
	while (atomic_load(go))
		;
}

long descend(long n)
{
	volatile long frame[64];

	frame[n & 63] = n;
	return n ? descend(n - 1) ^ frame[n & 63] : 0;
}

kernel void recurse(global long *n)
{
	*n = descend(*n);
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
kernel void add(global int *data)
{
	data[get_global_id(0)]++;
}

kernel void count(global atomic_int *word, int times)
{
	for (int i = 0; i < times; i++)
		atomic_fetch_add(word, 1);
}

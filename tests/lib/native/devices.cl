// SPDX-License-Identifier: GPL-2.0 OR MIT
global int launches;

kernel void count_launches(global int *out)
{
	*out = ++launches;
}

kernel void mix(global uint *word, uint salt)
{
	word[get_global_id(0)] = word[get_global_id(0)] * 31 + salt;
}

kernel void say(int number)
{
	printf("%d ", number);
}

/* Each of two launches waits for its turn, so they end only if they run side by side. */
kernel void take_turns(global atomic_int *turn, int first, int end)
{
	for (int mine = first; mine < end; mine += 2) {
		while (atomic_load_explicit(turn, memory_order_acquire,
					    memory_scope_all_svm_devices) != mine)
			;
		atomic_store_explicit(turn, mine + 1, memory_order_release,
				      memory_scope_all_svm_devices);
	}
}

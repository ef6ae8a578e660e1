// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each kernel that takes @bug has one mistake if that is set, and none otherwise. @p is zeroed. */

#define LID ((int)get_local_id(0))
#define GID ((int)get_global_id(0))

kernel void accumulator(global int *p, int bug)
{
	float sum; /* of four */

	if (!bug)
		sum = 0;
	for (int i = 0; i < 4; i++)
		sum += p[512 + i];
	p[GID] = sqrt(sum);
}

kernel void branch(global int *p, int bug)
{
	int limit;

	if (!bug || GID != 77)
		limit = 3;
	if (limit > 2)
		p[GID] = 1;
}

kernel void choice(global int *p, int bug)
{
	int kind;

	if (!bug)
		kind = GID % 3;
	switch (kind) {
	case 0:
		p[GID] = 1;
		break;
	case 1:
		p[512 + GID] = 1;
	}
}

kernel void address(global int *p, int bug)
{
	uchar index;

	if (!bug)
		index = 5;
	p[GID] = p[512 + index];
}

kernel void private_array(global int *p, int bug)
{
	int table[8];

	for (int i = 0; i < 8 - bug; i++)
		table[i] = i;
	barrier(CLK_LOCAL_MEM_FENCE);
	p[GID] = table[GID % 8];
}

kernel void declared_in_loop(global int *p, int bug)
{
	for (int i = 0; i < 2; i++) {
		int value;

		if (!bug || !i)
			value = i;
		p[GID] = value;
	}
}

/* An earlier group has written the element that the last one leaves out. */
kernel void local_array(global int *p, int bug)
{
	local int tile[32];

	if (!bug || GID != 100)
		tile[LID] = GID;
	barrier(CLK_LOCAL_MEM_FENCE);
	p[GID] = tile[31 - LID];
}

kernel void local_counter(global int *p, int bug)
{
	local int count;

	if (!LID && !bug)
		count = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	atomic_add(&count, 1);
	barrier(CLK_LOCAL_MEM_FENCE);
	p[GID] = count;
}

kernel void component(global int *p, int bug)
{
	int4 v;

	v.xyz = (int3)(1, 2, 3);
	v = v.wzyx * 2 + clamp(v, 0, 9).x;
	p[GID] = bug ? v.x : v.y;
}

kernel void stored_vector(global int *p, int bug)
{
	long4 v;

	v.lo = 1;
	v.z = 2;
	if (!bug)
		v.w = 3;
	vstore4(v, GID, (global long *)p);
}

kernel void masked_bits(global int *p, int bug)
{
	uint word;

	word = word << 8 | LID;
	p[GID] = word & (bug ? 0x1ff : 0xff);
}

kernel void times_zero(global int *p, int bug)
{
	int unused;

	p[GID] = 1 + unused * bug;
}

/* Only the work-item that is asked need have a value. */
kernel void broadcast(global int *p, int bug)
{
	int value;

	if (LID == 3)
		value = 7;
	p[GID] = work_group_broadcast(value, (size_t)(3 + bug));
}

kernel void in_lanes(global int *p, int bug)
{
	double4 value;

	if (!get_sub_group_local_id())
		value = 7;
	p[GID] = sub_group_broadcast(value.y, bug) + work_group_scan_inclusive_add(1);
}

struct padded {
	char tag;
	int set;
	int unset;
	short last;
};

static struct padded make_padded(int value)
{
	struct padded made;

	made.tag = 1;
	made.set = value;
	made.last = 2;
	return made;
}

/* Padding and a member without a value may be copied, but stay uninitialized. */
kernel void copied_structure(global int *p, int bug)
{
	global struct padded *shared = (global struct padded *)p + GID;
	local struct padded tile[32];

	tile[LID] = make_padded(GID);
	barrier(CLK_LOCAL_MEM_FENCE);
	*shared = tile[31 - LID];
	if (bug ? tile[LID].unset : shared->set + shared->tag + shared->last)
		shared->set = 0;
}

/* These are given memory from the host. */
kernel void copy_one(global int *from, global int *to, int index)
{
	*to = from[index];
}

kernel void copy_byte(global uchar *from, global int *to, int index)
{
	*to = from[index];
}

kernel void set_one(global int *memory, global int *unused, int index)
{
	memory[index] = 1;
}

kernel void set_component(global int4 *memory, global int *unused, int index)
{
	memory[index].y = 1;
}

kernel void count(global int *counters, global int *unused, int index)
{
	atomic_inc(counters + index);
}

kernel void claim(global int *locks, global int *unused, int index)
{
	atomic_cmpxchg(locks + index, 0, 1);
}

kernel void exchange(global int *memory, global int *old, int index)
{
	*old = atomic_xchg(memory + index, 1);
}

kernel void reset(global int *counters, global int *unused, int index)
{
	atomic_xchg(counters + index, 0);
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <svmdev/indirect.h>

struct triple {
	int v[3];
};

struct animal {
	int legs;

	SVMDEV_INDIRECTLY_CALLABLE virtual int count(int n)
	{
		return n * legs;
	}

	SVMDEV_HOST_ONLY virtual int weigh(int n);

	SVMDEV_INDIRECTLY_CALLABLE_IN(rare) virtual int negate(int n)
	{
		return -n;
	}
	SVMDEV_INDIRECTLY_CALLABLE virtual int neighbour(local int *shared)
	{
		return 0;
	}
};

struct named {
	int name = 1000;

	SVMDEV_INDIRECTLY_CALLABLE virtual triple spread(triple t) = 0;
};

struct bird : animal, named {
	SVMDEV_INDIRECTLY_CALLABLE int count(int n) override
	{
		return n + get_global_id(0);
	}

	SVMDEV_INDIRECTLY_CALLABLE int neighbour(local int *shared) override
	{
		shared[get_local_id(0)] = get_local_id(0);
		barrier(CLK_LOCAL_MEM_FENCE);
		return shared[get_local_id(0) ^ 1];
	}

	SVMDEV_INDIRECTLY_CALLABLE triple spread(triple t) override
	{
		t.v[1] += name + legs;
		return t;
	}
};

void *operator new(size_t size, void *place)
{
	return place;
}

#define ANIMAL(i) ((animal *)(room + (i) * sizeof(bird)))

kernel void construct(global char *room)
{
	(new (ANIMAL(0)) animal)->legs = 4;
	(new (ANIMAL(1)) bird)->legs = 2;
}

SVMDEV_INDIRECT_CALLS kernel void count(global char *room, global int *out)
{
	out[get_global_id(0)] = ANIMAL(get_global_id(0) % 2)->count(10);
}

SVMDEV_INDIRECT_CALLS kernel void second_base(global char *room, global int *out)
{
	named *object = (bird *)ANIMAL(1);
	triple given = { { 1, 2, 3 } }, got = object->spread(given);

	*out = got.v[1] * given.v[1];
}

SVMDEV_INDIRECT_CALLS kernel void swap(global char *room, global int *out)
{
	local int shared[32];

	out[get_global_id(0)] = ANIMAL(get_group_id(0))->neighbour(shared);
}

SVMDEV_INDIRECT_CALLS kernel void host_only(global char *room, global int *out)
{
	*out = ANIMAL(0)->weigh(1);
}

SVMDEV_INDIRECT_CALLS kernel void outside_its_sets(global char *room, global int *out)
{
	*out = ANIMAL(0)->negate(1);
}

SVMDEV_INDIRECT_CALLS SVMDEV_INDIRECT_CALLS_TO(rare)
kernel void both_sets(global char *room, global int *out)
{
	*out = ANIMAL(0)->negate(ANIMAL(0)->count(2));
}

SVMDEV_INDIRECTLY_CALLABLE int twice(int n)
{
	return 2 * n;
}

SVMDEV_INDIRECT_CALLS kernel void apply(ulong function, global int *out)
{
	*out = ((int (*)(int))function)(21);
}

SVMDEV_BINDABLE_FUNCTION(twice)
SVMDEV_BINDABLE_CLASS(animal)

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each C11 atomic operation, for each integer type, address space, order and scope. */
#include "builtins-types.h"

#define ITEMS 100

/* Each work-item applies @use to one object, which must end as if they had taken turns. */
static const struct operation {
	const char *use;
	char effect;
} operations[] = {
	{ "CALL(fetch_add, x)", '+' },
	{ "CALL(fetch_sub, x)", '-' },
	{ "CALL(fetch_or, x)", '|' },
	{ "CALL(fetch_xor, x)", '^' },
	{ "CALL(fetch_and, x)", '&' },
	{ "CALL(fetch_min, x)", '<' },
	{ "CALL(fetch_max, x)", '>' },
	{ "atomic_fetch_add(object, CALL(exchange, x))", '+' },
	{ "T seen = 0; while (!TRY(&seen, seen ^ x))", '^' },
};

/* The last is the form without _explicit. */
static const char *const forms[] = {
	"memory_order_relaxed, memory_scope_work_group",
	"memory_order_acquire, memory_scope_device",
	"memory_order_release, memory_scope_all_devices",
	"memory_order_acq_rel, memory_scope_all_svm_devices",
	"memory_order_seq_cst",
	NULL,
};

#define OBJECTS (ARRAY_SIZE(forms) * ARRAY_SIZE(operations))

static __int128 apply(char effect, __int128 object, __int128 x)
{
	switch (effect) {
	case '+':
		return object + x;
	case '-':
		return object - x;
	case '|':
		return object | x;
	case '^':
		return object ^ x;
	case '&':
		return object & x;
	default:
		return (effect == '<') == (x < object) ? x : object;
	}
}

static void write_form(FILE *stream, const char *form)
{
	fprintf(stream, "#undef CALL\n#undef TRY\n");
	if (form)
		fprintf(stream,
			"#define CALL(name, x) atomic_##name##_explicit(object, x, %s)\n"
			"#define TRY(...) atomic_compare_exchange_strong_explicit(object, __VA_ARGS__, \\\n"
			"%.*s, memory_order_relaxed%s)\n",
			form, (int)strcspn(form, ","), form, strchrnul(form, ','));
	else
		fprintf(stream,
			"#define CALL(name, x) atomic_##name(object, x)\n"
			"#define TRY(...) atomic_compare_exchange_weak(object, __VA_ARGS__)\n");
	for (int i = 0; i < ARRAY_SIZE(operations); i++)
		fprintf(stream, "{ %s; object++; }\n", operations[i].use);
}

static struct svmdev_program *build(const struct type *type, const char *space, const char *array)
{
	struct source source;

	source_start(&source, 1);
	fprintf(source.stream,
		"#define T %1$s\n"
		"kernel void k0(global T *out, global T *in) {\n"
		"local T room[%4$zu];\n"
		"%2$s atomic_%1$s *first = (%2$s atomic_%1$s *)%3$s, *object = first;\n"
		"size_t id = get_local_id(0);\n"
		"T x = in[id];\n"
		"if (id < %4$zu) atomic_store(first + id, in[%5$d + id]);\n"
		"barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n",
		type->name, space, array, OBJECTS, ITEMS);
	for (int i = 0; i < ARRAY_SIZE(forms); i++)
		write_form(source.stream, forms[i]);
	fprintf(source.stream,
		"barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
		"if (id < %zu) out[id] = atomic_load(first + id);\n}\n",
		OBJECTS);
	return source_build(&source);
}

static void check_space(struct __test_metadata *_metadata, const char *space, const char *array)
{
	for (const struct type *type = types; type < types + INTEGER_TYPES; type++) {
		void *in, *out;

		if (type->size < sizeof(int))
			continue;
		in = random_array(type, ITEMS + OBJECTS);
		out = shared(OBJECTS * type->size);
		run(build(type, space, array), 0, (struct svmdev_range){ 1, { ITEMS }, { ITEMS } },
		    out, in);
		for (int i = 0; i < OBJECTS; i++) {
			const struct operation *operation = &operations[i % ARRAY_SIZE(operations)];
			__int128 wanted = element(type, in, ITEMS + i);

			for (int item = 0; item < ITEMS; item++)
				wanted = apply(operation->effect, wanted, element(type, in, item));
			ASSERT_TRUE(wrapped(type, wanted) == element(type, out, i))
			TH_LOG("%s, object %d: %s", type->name, i, operation->use);
		}
	}
}

TEST(operations_work_on_global_memory)
{
	check_space(_metadata, "global", "out");
}

TEST(operations_work_on_local_memory)
{
	check_space(_metadata, "local", "room");
}

TEST(operations_work_through_generic_pointers)
{
	check_space(_metadata, "generic", "(in[0] & 1 ? (generic T *)room : (generic T *)out)");
}

TEST_HARNESS_MAIN

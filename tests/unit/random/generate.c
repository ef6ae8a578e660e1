// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Chooses a kernel's features, its memory and its functions, and the launches that test it. */
#include <assert.h>

#include "generator.h"

const char random_preamble[] =
	"#pragma OPENCL FP_CONTRACT OFF\n"
	/* LLVM's SPIR-V back end gives convert_ulong2() and its like the wrong signedness. */
	"#ifdef __SPIRV__\n"
	"#define CONVERT(type, vector) __builtin_convertvector(vector, type)\n"
	"#else\n"
	"#define CONVERT(type, vector) convert_##type(vector)\n"
	"#endif\n"
	"#define G ((int)(get_global_id(0) - get_global_offset(0) + get_global_size(0) * get_global_id(1)))\n"
	"#define Z ((ulong)get_global_linear_id())\n"
	"#define X ((ulong)get_global_id(0))\n"
	"#define L ((int)get_local_linear_id())\n"
	"#define LX ((ulong)get_local_id(0))\n"
	"#define GROUP ((uint)get_group_id(0))\n"
	"#define SIZE ((int)(get_local_size(0) * get_local_size(1)))\n"
	"#define SUB get_sub_group_id()\n"
	"#define LANE get_sub_group_local_id()\n"
	"#define ARGUMENTS global uint *restrict in, global uint *out, uint u, int n\n";

/* Each gives the work-items different elements, below 3 * ITEMS_MAX. */
static const char *const own_indices[] = {
	"G", "G", "Z", "- 511 G", "+ * G 3 1", "* G 2", "% + G u 512", "^ G 5",
};

/* Neighbouring seeds must not give sequences that are alike, so the seed is hashed. */
static struct generator seeded(uint64_t seed)
{
	for (int i = 0; i < 3; i++) {
		seed = (seed + 1) * 0x9e3779b97f4a7c15;
		seed ^= seed >> 29;
	}
	return (struct generator){ { seed, seed >> 16, seed >> 32 } };
}

static struct type pick_integer_type(struct generator *generator)
{
	struct type type = pick_type(generator);

	if (is_real(type.element))
		type.element = pick(generator, FLOAT);
	return type;
}

/* A vector of three has a fourth component in an array, which a store may change. */
static struct area global_area(struct generator *generator, enum space space, size_t offset,
			       struct type type)
{
	bool is_packed = type.count == 3 || (type.count > 1 && pick(generator, 2));

	return (struct area){ formatted("((global %s *)(%s + %zu))",
					type_text(is_packed ? SCALAR(type.element) : type),
					space == SPACE_INPUT ? "in" : "out",
					offset / sizeof(uint32_t)),
			      space, offset, type, is_packed };
}

static struct area output_area(struct generator *generator, struct type type, bool is_dense)
{
	size_t *size = &generator->kernel->output_size;
	struct area area = global_area(generator, SPACE_OUTPUT, *size, type);

	area.own_index = is_dense ? "G" : ONE_OF(generator, own_indices);
	*size += (is_dense ? 1 : 3) * ITEMS_MAX * bytes_in(type.element) * type.count;
	assert(*size <= OUTPUT_BYTES);
	return area;
}

static void choose_features(struct generator *generator)
{
	generator->has_barriers = pick(generator, 2);
	generator->has_sub_groups = !pick(generator, 5);
	generator->has_groups =
		generator->has_barriers || generator->has_sub_groups || pick(generator, 2);
	generator->has_returns = pick(generator, 2);
	generator->has_gotos = pick(generator, 2);
	generator->has_atomics = !pick(generator, 3);
	generator->has_arrays = !pick(generator, 3);
}

/* Global memory holds only integers, as the bits of a NaN are not defined. */
static void choose_memory(struct generator *generator)
{
	struct type word = SCALAR(UINT);

	generator->types[0] = word;
	generator->types[1] = SCALAR(pick(generator, ELEMENTS));
	generator->types[2] = pick(generator, 4) ? SCALAR(INT) : pick_type(generator);
	generator->types[3] = pick_type(generator);
	for (size_t i = 0; i < COUNT_OF(generator->inputs); i++)
		generator->inputs[i] = global_area(generator, SPACE_INPUT, 0,
						   i ? pick_integer_type(generator) : word);
	for (size_t i = 0; i < COUNT_OF(generator->outputs); i++)
		generator->outputs[i] =
			output_area(generator, i ? pick_integer_type(generator) : word, false);
	generator->own_words = output_area(generator, word, false);
	generator->totals = output_area(generator, SCALAR(INT + pick(generator, 2)), true);
	generator->local = (struct area){ "shared", SPACE_LOCAL, 0, word };
	generator->arrays[0] = (struct area){ "a0", SPACE_PRIVATE, 0, word };
	generator->arrays[1] = (struct area){ "a1", SPACE_PRIVATE, 128, pick_type(generator) };
}

/* A helper gets its first variable as an argument. */
static void begin_function(struct generator *generator, const struct helper *helper,
			   enum level level)
{
	const struct expression *start;

	generator->helper = helper;
	generator->scope = (struct scope){ .level = level };
	generator->variable_count = !!helper;
	generator->ready_variables = !!helper;
	while (generator->variable_count < DATA_VARIABLES) {
		const struct area *input = &generator->inputs[0];

		start = generator->variable_count ? make_form(generator, "E") :
						    make_load(input, make_form(generator, "G"));
		emit_declaration(generator,
				 make_converted(generator,
						generator->types[generator->variable_count],
						start));
		generator->ready_variables++;
	}
	emit_declaration(generator, make_form(generator, "u"));
	start = make_form(generator, "G");
	emit_text(generator, "global uint *v%u = in + G;", POINTER_VARIABLE);
	emit_step(generator, (struct step){ STEP_ASSIGN, new_variable(generator), start });
	generator->ready_variables = FIXED_VARIABLES;
}

static void add_statements(struct generator *generator, int budget)
{
	generator->budget = budget;
	while (generator->budget > 0)
		add_statement(generator);
}

static void add_helper(struct generator *generator, unsigned int seed)
{
	struct helper *helper = &generator->helpers[generator->helper_count];
	const struct expression *result;

	helper->name = formatted("f%u_%u", seed, generator->helper_count);
	helper->label = new_labels(generator, 1);
	helper->level = generator->has_groups && pick(generator, 2) ? LEVEL_GROUP : LEVEL_ITEM;
	helper->result = pick_type(generator);
	fprintf(generator->text,
		"%sstatic %s %s(ARGUMENTS, local uint *shared, uint *a0, uint v0)\n{\n",
		pick(generator, 3) ? "" : "__attribute__((noinline)) ", type_text(helper->result),
		helper->name);
	emit_label(generator, helper->label);
	begin_function(generator, helper, helper->level);
	generator->scope.ways[WAY_RETURN] = (struct way_out){ "return", .level = helper->level };
	add_statements(generator, 1 + pick(generator, 3));
	result = make_converted(generator, helper->result, make_variable(SCALAR(UINT), 0));
	emit_return(generator,
		    make_binary(OP_ADD, result, pick_value(generator, helper->result, LEVEL_ITEM)));
	fputs("}\n", generator->text);
	generator->helper_count++;
}

static void add_result(struct generator *generator, const struct expression *value)
{
	struct area *area = malloc(sizeof(*area));

	*area = output_area(generator, value->type, true);
	if (is_real(value->type.element))
		value = make_binary(OP_ZERO_IF_NAN, value, NULL);
	emit_store(generator, area, make_form(generator, "G"), value);
}

static void add_results(struct generator *generator)
{
	for (unsigned int i = 0; i < DATA_VARIABLES; i++)
		add_result(generator, make_variable(generator->types[i], i));
	for (size_t i = 0; generator->has_arrays && i < COUNT_OF(generator->arrays); i++)
		add_result(generator,
			   make_load(&generator->arrays[i], make_form(generator, "% + G u 5")));
}

/* Sub-group functions need the whole sub-group, so with them work-items return together. */
static enum level return_level(const struct generator *generator)
{
	if (!generator->has_returns)
		return LEVEL_GROUP;
	return generator->has_sub_groups ? LEVEL_SUB_GROUP : LEVEL_ITEM;
}

static void add_kernel(struct generator *generator, unsigned int seed)
{
	unsigned int end = new_labels(generator, 1);
	const struct expression *in_bounds;

	fprintf(generator->text, "kernel void k%u(ARGUMENTS)\n{\n", seed);
	generator->kernel->entry = generator->kernel->step_count;
	generator->scope = (struct scope){};
	if (generator->has_barriers) {
		emit_text(generator, "local uint shared[%d];", ITEMS_MAX);
		emit_store(generator, &generator->local, make_form(generator, "L"),
			   make_form(generator, "uint G"));
		emit_barrier(generator, false);
	}
	if (generator->has_arrays)
		emit_text(generator, "uint a0[5] = {}; %s a1[5] = {};",
			  type_text(generator->arrays[1].type));
	generator->helper = NULL;
	generator->ready_variables = 0;
	if (return_level(generator) == LEVEL_ITEM && pick(generator, 2)) {
		in_bounds = pick_bounds_check(generator);
		emit_text(generator, "if (!%s) return;", expression_text(in_bounds));
		emit_jump(generator, STEP_JUMP_UNLESS, in_bounds, end);
	}
	begin_function(generator, NULL, LEVEL_GROUP);
	generator->scope.ways[WAY_RETURN] =
		(struct way_out){ "return", .level = return_level(generator) };
	generator->results_label = new_labels(generator, 1);
	add_statements(generator, 1 + pick(generator, pick(generator, 4) ? 14 : 3));
	emit_text(generator, "results:");
	emit_label(generator, generator->results_label);
	add_results(generator);
	emit_label(generator, end);
	emit_return(generator, NULL);
	fputs("}\n", generator->text);
}

/* The generator stays, as the kernel's steps point to its areas. */
const struct random_kernel *random_kernel(unsigned int seed)
{
	struct generator *generator = malloc(sizeof(*generator));
	size_t size;

	*generator = seeded(seed);
	generator->kernel = calloc(1, sizeof(*generator->kernel));
	generator->text = open_memstream(&generator->kernel->source, &size);
	choose_features(generator);
	choose_memory(generator);
	while (generator->helper_count < COUNT_OF(generator->helpers) && !pick(generator, 3))
		add_helper(generator, seed);
	add_kernel(generator, seed);
	fclose(generator->text);
	return generator->kernel;
}

struct launch random_launch(unsigned int seed, unsigned int number)
{
	/* The ids cross the limits of int and of uint. */
	static const size_t offsets[] = { 0, 0, 3, (1UL << 31) - 21, (1UL << 32) - 70 };
	struct generator generator = seeded((uint64_t)(number + 1) << 32 | seed);
	struct launch launch = { .offset[0] = ONE_OF(&generator, offsets) };

	launch.global[0] = 1 + pick(&generator, 170);
	launch.global[1] = pick(&generator, 2) ? 1 : 1 + pick(&generator, 3);
	launch.local[0] =
		pick(&generator, 2) ? 1 + pick(&generator, 100) : 16 << pick(&generator, 4);
	launch.local[1] = 1 + pick(&generator, 2);
	/* Short rows run four at a time, but only in groups that have as many. */
	if (!pick(&generator, 4)) {
		launch.global[0] = 1 + pick(&generator, 63);
		launch.global[1] = 4 + pick(&generator, 5);
		launch.local[0] = 8 << pick(&generator, 3);
		launch.local[1] = 4;
	}
	launch.u = pick(&generator, 1000);
	launch.n = pick(&generator, 400);
	return launch;
}

/* The words have all magnitudes, so that comparisons go both ways. */
void random_input(void *input)
{
	struct generator generator = seeded(0);
	uint32_t *words = input;

	for (size_t i = 0; i < INPUT_BYTES / sizeof(*words); i++)
		words[i] = (uint32_t)jrand48(generator.state) >> i % 5 * 6;
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "arithmetic.h"
#include "context.h"
#include "group.h"
#include "inline.h"
#include "linker.h"
#include "locals.h"
#include "memory.h"
#include "primitives.h"
#include "private.h"
#include "program.h"
#include "resolve.h"
#include "units.h"

#define COMBINE "instcombine<no-verify-fixpoint>"

/* Nothing here widens integers or reorders sums, which would hide the shapes of values. */
#define ITEM_PASSES(unrolling)                                                                     \
	"early-cse," COMBINE ",simplifycfg,lower-constant-intrinsics,loop-mssa(loop-rotate,licm)," \
	"loop-unroll<" unrolling ";no-partial;no-runtime;no-peeling>,sroa,gvn,sccp," COMBINE       \
	",dse,adce,simplifycfg<hoist-common-insts>"

#define LANE_PASSES "sroa,simplifycfg,early-cse," COMBINE ",loop-mssa(licm),adce,simplifycfg"

static const char entry_passes[] =
	"always-inline,globaldce,cgscc(function(" LANE_PASSES "),function-attrs),deadargelim";

struct program {
	struct list kernels; /* the last is the constructor, if there is one */
	bool has_constructor;
	bool optimize;
};

/* The caller's copy of a struct is shared by the group, and the call makes the work-item's own. */
static void pass_struct(LLVMValueRef call, unsigned int index)
{
	LLVMValueRef function = ir_callee(call), item = ir_function_of(call);
	LLVMAttributeRef alignment = ir_attribute(function, index + 1, "align");

	LLVMAddCallSiteAttribute(call, index + 1, ir_attribute(function, index + 1, "byval"));
	LLVMAddCallSiteAttribute(call, index + 1, alignment);
	LLVMAddAttributeAtIndex(item, index + 1, alignment);
	ir_add_attribute(item, index + 1, "noalias", 0);
	ir_add_attribute(item, index + 1, "readonly", 0);
}

static void add_kernel(struct program *program, LLVMValueRef function)
{
	struct kernel *kernel = kernel_describe(function, program->kernels.count);
	struct list args;
	LLVMValueRef call;

	kernel->item = LLVMAddFunction(ir.module, text_of("%s.item", kernel->info.name),
				       LLVMGlobalGetValueType(function));
	args = ir_params(kernel->item);
	ir_at_end(ir_add_block(kernel->item));
	call = ir_call(function, &args);
	LLVMBuildRetVoid(ir.builder);
	for (size_t i = 0; i < args.count; i++)
		if (kernel->struct_types[i])
			pass_struct(call, i);
	list_add(&program->kernels, kernel);
}

static void find_kernels(struct program *program)
{
	struct list functions = ir_defined_functions();
	LLVMValueRef constructor = resolve_constructors();

	/* clang makes kernels of its own, for constructors, whose names no source can have. */
	for (size_t i = 0; i < functions.count; i++)
		if (LLVMGetFunctionCallConv(functions.items[i]) == LLVMSPIRKERNELCallConv &&
		    !starts_with(ir_name(functions.items[i]), "_GLOBAL__"))
			add_kernel(program, functions.items[i]);
	program->has_constructor = constructor;
	if (constructor)
		add_kernel(program, constructor);
}

static uint64_t variables_size(void)
{
	uint64_t size = 0;

	for (LLVMValueRef v = LLVMGetFirstGlobal(ir.module); v; v = LLVMGetNextGlobal(v))
		if (LLVMGetPointerAddressSpace(LLVMTypeOf(v)) == SPACE_GLOBAL &&
		    !LLVMIsDeclaration(v) && !starts_with(ir_name(v), "llvm."))
			size += ir_size_of(LLVMGlobalGetValueType(v));
	return size;
}

/* The caller of an indirect call cannot know whether its callee needs the context. */
static bool is_in_indirect_call(LLVMValueRef function)
{
	struct list instructions = ir_instructions(function);

	for (size_t i = 0; i < instructions.count; i++)
		if (LLVMIsACallInst(instructions.items[i]) && !ir_callee(instructions.items[i]))
			return true;
	return calls_address_is_taken(function);
}

static void mark_ungrouped_kernels(const struct program *program)
{
	struct function_set observers = {};

	primitives_add_group_users(&observers);
	locals_add_users(&observers);
	function_set_add_callers(&observers);
	for (size_t i = 0; i < program->kernels.count; i++) {
		struct kernel *kernel = program->kernels.items[i];
		bool observes = map_get(&observers.members, kernel->item);

		for (uint32_t j = 0; j < kernel->info.arg_count; j++)
			observes |= kernel->info.args[j].kind == IMAGE_ARG_LOCAL;
		if (!observes && !kernel->info.required_size[0])
			kernel->info.flags |= IMAGE_KERNEL_UNGROUPED;
	}
}

static void lower_work_items(struct program *program)
{
	struct list functions = ir_defined_functions();
	struct function_set users = {};

	for (size_t i = 0; i < program->kernels.count; i++)
		function_set_add(&users, ((struct kernel *)program->kernels.items[i])->item);
	for (size_t i = 0; i < functions.count; i++) {
		arithmetic_guard_divisions(functions.items[i]);
		if (is_in_indirect_call(functions.items[i]))
			function_set_add(&users, functions.items[i]);
	}
	primitives_add_users(&users);
	locals_add_users(&users);
	function_set_add_callers(&users);
	context_give(&users.list);

	for (size_t i = 0; i < program->kernels.count; i++) {
		((struct kernel *)program->kernels.items[i])->item = users.list.items[i];
		LLVMSetLinkage(users.list.items[i], LLVMExternalLinkage);
	}
	primitives_lower();
	locals_lower(&program->kernels);
}

static void study_ids(struct kernel *kernel)
{
	LLVMValueRef item = kernel->item;
	struct list users = ir_users(context_param(item, CONTEXT_GLOBAL_X));

	/* The linear id is made of both, and is no sign of a second dimension. */
	kernel->uses_rows = ir_users(context_param(item, CONTEXT_Y)).count >
			    ir_users(context_param(item, CONTEXT_Z)).count;

	/* Otherwise LLVM would turn the id's way to 32 bits and back into shifts and masks. */
	for (size_t i = 0; i < users.count; i++)
		if (LLVMIsATruncInst(users.items[i]) && LLVMTypeOf(users.items[i]) == ir.i32)
			ir_replace(users.items[i], context_param(item, CONTEXT_GLOBAL_X32));
}

/* Private arrays become registers only if the loops over them are unrolled. */
static void optimize_functions(void)
{
	struct list functions = ir_defined_functions();

	for (size_t i = 0; i < functions.count; i++)
		target_run_passes(functions.items[i], private_variables(functions.items[i]).count ?
							      ITEM_PASSES("O3") :
							      ITEM_PASSES("O2"));
}

static void measure_private_memory(struct kernel *kernel)
{
	uint64_t size = calls_private_size(kernel->item);

	if (size > ABI_PRIVATE_SIZE_MAX)
		fail(STATUS_BUILD_ERROR,
		     "kernel '%s' needs %lu bytes of private memory for each work-item; the limit is %d",
		     kernel->info.name, size, ABI_PRIVATE_SIZE_MAX);
	kernel->info.private_size = size;
}

static void build_entries(const struct program *program, const struct target *target)
{
	const struct list *kernels = &program->kernels;

	inline_functions(program->optimize);
	memory_simplify_counters();
	for (size_t i = 0; i < kernels->count; i++)
		study_ids(kernels->items[i]);
	if (program->optimize)
		optimize_functions();

	for (size_t i = 0; i < kernels->count; i++) {
		bool constructs = program->has_constructor && i == kernels->count - 1;

		measure_private_memory(kernels->items[i]);
		group_build(kernels->items[i], program->optimize && !constructs ? target : NULL);
	}
	memory_relax_local_atomics();
	target_run_passes(NULL, program->optimize ? entry_passes : "always-inline,globaldce");
	memory_forget_alignment();
}

/* The code generator calls memcpy() by name, and must not get a function of the program's. */
static void hide_names(void)
{
	struct list globals = ir_variables();

	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		list_add(&globals, f);
	for (size_t i = 0; i < globals.count; i++)
		if (LLVMGetLinkage(globals.items[i]) == LLVMInternalLinkage)
			ir_rename(globals.items[i], text_of("own.%zu", i));
}

static void link_image(struct image *image, const struct program *program)
{
	const struct linker *linker = linker_link(target_emit());
	struct image_kernel *infos = allocate(program->kernels.count, sizeof(*infos));
	const char *last_symbol = NULL;

	for (size_t i = 0; i < program->kernels.count; i++) {
		const struct kernel *kernel = program->kernels.items[i];

		infos[i] = kernel->info;
		infos[i].entry = linker_offset_of(linker, kernel->symbol);
		last_symbol = kernel->symbol;
	}
	image->kernels = infos;
	image->kernel_count = program->kernels.count - program->has_constructor;
	image->code = linker_code(linker, program->has_constructor ? last_symbol : NULL);
}

void program_build(struct image *image, const struct target *target)
{
	struct program program = { .optimize = !units_are_unoptimized() };

	image->target = target->name;
	image->variables_size = variables_size();
	resolve_check_types();
	find_kernels(&program);
	resolve_builtins(target);
	resolve_internalize();
	target_adopt(target, program.optimize);
	mark_ungrouped_kernels(&program);
	lower_work_items(&program);
	resolve_check_definitions();
	build_entries(&program, target);
	hide_names();
	link_image(image, &program);
}

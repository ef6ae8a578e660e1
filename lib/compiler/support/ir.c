// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/DebugInfo.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/IRReader.h>
#include <string.h>

#include "ir.h"
#include "metadata.h"

/* The C++ runtime's, which LLVM needs anyway. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

struct ir ir;

/* The function that the builder's source line belongs to. It may have been deleted. */
static LLVMValueRef located_function;

static void report(LLVMDiagnosticInfoRef info, void *unused)
{
	if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
		fprintf(stderr, "error: %s\n", LLVMGetDiagInfoDescription(info));
}

static void report_fatal(const char *reason)
{
	fail(STATUS_INTERNAL_ERROR, "LLVM: %s", reason);
}

void ir_start(void)
{
	LLVMInstallFatalErrorHandler(report_fatal);
	ir.context = LLVMContextCreate();
	LLVMContextSetDiagnosticHandler(ir.context, report, NULL);
	LLVMContextSetDiscardValueNames(ir.context, true);
	ir.builder = LLVMCreateBuilderInContext(ir.context);
	ir.none = LLVMVoidTypeInContext(ir.context);
	ir.i1 = LLVMInt1TypeInContext(ir.context);
	ir.i8 = LLVMInt8TypeInContext(ir.context);
	ir.i32 = LLVMInt32TypeInContext(ir.context);
	ir.i64 = LLVMInt64TypeInContext(ir.context);
	ir.f32 = LLVMFloatTypeInContext(ir.context);
	ir.f64 = LLVMDoubleTypeInContext(ir.context);
	ir.pointer = LLVMPointerTypeInContext(ir.context, SPACE_PRIVATE);
}

void ir_parse(const char *text)
{
	char *why;

	/* LLVM's parser needs the names that the context otherwise drops. */
	LLVMContextSetDiscardValueNames(ir.context, false);
	if (LLVMParseIRInContext2(ir.context,
				  LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text),
									"program", true),
				  &ir.module, &why))
		fail(STATUS_INTERNAL_ERROR, "%s", why);
	LLVMContextSetDiscardValueNames(ir.context, true);
}

uint64_t ir_size_of(LLVMTypeRef type)
{
	return LLVMABISizeOfType(LLVMGetModuleDataLayout(ir.module), type);
}

bool ir_is_kind(LLVMTypeRef type, LLVMTypeKind kind)
{
	return LLVMGetTypeKind(type) == kind;
}

LLVMTypeRef ir_integer_type(unsigned int bits)
{
	return LLVMIntTypeInContext(ir.context, bits);
}

LLVMTypeRef ir_element(LLVMTypeRef type)
{
	return ir_is_kind(type, LLVMVectorTypeKind) ? LLVMGetElementType(type) : type;
}

unsigned int ir_element_count(LLVMTypeRef type)
{
	return ir_is_kind(type, LLVMVectorTypeKind) ? LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef ir_with_element(LLVMTypeRef type, LLVMTypeRef element)
{
	if (!ir_is_kind(type, LLVMVectorTypeKind))
		return element;
	return LLVMVectorType(element, LLVMGetVectorSize(type));
}

LLVMTypeRef ir_stored_type(LLVMTypeRef type)
{
	LLVMTypeRef element = ir_element(type);

	if (!ir_is_kind(element, LLVMIntegerTypeKind))
		return type;
	return ir_with_element(type, LLVMIntTypeInContext(ir.context, 8 * ir_size_of(element)));
}

LLVMValueRef ir_int(LLVMTypeRef type, int64_t value)
{
	unsigned int bits = LLVMGetIntTypeWidth(ir_element(type));
	unsigned int count = ir_element_count(type);
	LLVMValueRef element, *elements;

	if (bits < 64)
		element = LLVMConstInt(ir_element(type), value & ((1ULL << bits) - 1), false);
	else
		element = LLVMConstInt(ir_element(type), value, true);
	if (!ir_is_kind(type, LLVMVectorTypeKind))
		return element;
	elements = allocate(count, sizeof(LLVMValueRef));
	for (unsigned int i = 0; i < count; i++)
		elements[i] = element;
	return LLVMConstVector(elements, count);
}

LLVMValueRef ir_i32(int64_t value)
{
	return ir_int(ir.i32, value);
}

LLVMValueRef ir_i64(int64_t value)
{
	return ir_int(ir.i64, value);
}

LLVMValueRef ir_without_casts(LLVMValueRef constant)
{
	while (LLVMIsAConstantExpr(constant) && LLVMGetNumOperands(constant) == 1)
		constant = LLVMGetOperand(constant, 0);
	return constant;
}

const char *ir_name(LLVMValueRef value)
{
	size_t length;
	const char *name = LLVMGetValueName2(value, &length);

	return length ? name : "";
}

const char *ir_source_name(LLVMValueRef value)
{
	const char *name = ir_name(value);
	int status;

	if (starts_with(name, IR_KERNEL_BODY_PREFIX))
		return name + strlen(IR_KERNEL_BODY_PREFIX);
	return (starts_with(name, "_Z") ? demangle(name, NULL, NULL, &status) : NULL) ?: name;
}

void ir_rename(LLVMValueRef value, const char *name)
{
	LLVMSetValueName2(value, name, strlen(name));
}

struct value_list ir_defined_functions(void)
{
	struct value_list functions = {};

	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		if (!LLVMIsDeclaration(f))
			list_add(&functions, f);
	return functions;
}

struct value_list ir_variables(void)
{
	struct value_list variables = {};

	for (LLVMValueRef v = LLVMGetFirstGlobal(ir.module); v; v = LLVMGetNextGlobal(v))
		list_add(&variables, v);
	return variables;
}

struct block_list ir_blocks(LLVMValueRef function)
{
	struct block_list blocks = {};

	for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b;
	     b = LLVMGetNextBasicBlock(b))
		list_add(&blocks, b);
	return blocks;
}

struct value_list ir_instructions(LLVMValueRef function)
{
	struct value_list instructions = {};

	for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b;
	     b = LLVMGetNextBasicBlock(b))
		for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
			list_add(&instructions, i);
	return instructions;
}

bool ir_is_longer(LLVMValueRef function, size_t limit)
{
	size_t count = 0;

	for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b;
	     b = LLVMGetNextBasicBlock(b))
		for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
			if (++count > limit)
				return true;
	return false;
}

void ir_visit_instructions(void (*visit)(LLVMValueRef instruction))
{
	struct value_list functions = ir_defined_functions();

	for (size_t i = 0; i < functions.count; i++) {
		struct value_list instructions = ir_instructions(functions.items[i]);

		for (size_t j = 0; j < instructions.count; j++)
			visit(instructions.items[j]);
	}
}

/* Each user is listed once. */
struct value_list ir_users(LLVMValueRef value)
{
	struct value_list users = {};
	struct map seen = {};

	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
		if (map_add(&seen, LLVMGetUser(use)))
			list_add(&users, LLVMGetUser(use));
	return users;
}

struct value_list ir_params(LLVMValueRef function)
{
	struct value_list params = {};

	for (unsigned int i = 0; i < LLVMCountParams(function); i++)
		list_add(&params, LLVMGetParam(function, i));
	return params;
}

struct value_list ir_call_args(LLVMValueRef call)
{
	struct value_list args = {};

	for (unsigned int i = 0; i < LLVMGetNumArgOperands(call); i++)
		list_add(&args, LLVMGetOperand(call, i));
	return args;
}

struct type_list ir_types_of(const struct value_list *values)
{
	struct type_list types = {};

	for (size_t i = 0; i < values->count; i++)
		list_add(&types, LLVMTypeOf(values->items[i]));
	return types;
}

LLVMValueRef ir_function_of(LLVMValueRef instruction)
{
	return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

LLVMValueRef ir_current_function(void)
{
	return LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir.builder));
}

LLVMValueRef ir_first_after_phis(LLVMBasicBlockRef block)
{
	LLVMValueRef first = LLVMGetFirstInstruction(block);

	while (LLVMIsAPHINode(first))
		first = LLVMGetNextInstruction(first);
	return first;
}

LLVMValueRef ir_callee(LLVMValueRef value)
{
	return LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
}

bool ir_calls(LLVMValueRef value, const char *name_prefix)
{
	LLVMValueRef callee = ir_callee(value);

	return callee && starts_with(ir_name(callee), name_prefix);
}

LLVMValueRef ir_address(LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		return LLVMGetOperand(instruction, 0);
	case LLVMStore:
		return LLVMGetOperand(instruction, 1);
	default:
		return NULL;
	}
}

uint64_t ir_access_size(LLVMValueRef access)
{
	LLVMValueRef data = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access;

	return ir_size_of(LLVMTypeOf(data));
}

bool ir_is_plain_access(LLVMValueRef instruction)
{
	return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
	       !LLVMGetVolatile(instruction) &&
	       LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
}

bool ir_is_pure(LLVMValueRef instruction)
{
	LLVMValueRef callee = ir_callee(instruction);

	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMAlloca:
	case LLVMFence:
	case LLVMPHI:
		return false;
	case LLVMCall:
		return callee && LLVMIsDeclaration(callee) &&
		       ir_attribute(callee, LLVMAttributeFunctionIndex, "speculatable");
	default:
		return !ir_address(instruction) && !LLVMIsATerminatorInst(instruction);
	}
}

struct gep_step ir_gep_step(LLVMValueRef gep, unsigned int index)
{
	LLVMTargetDataRef layout = LLVMGetModuleDataLayout(ir.module);
	LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);

	for (unsigned int i = 2; i <= index; i++) {
		unsigned int field;

		if (!ir_is_kind(type, LLVMStructTypeKind)) {
			type = LLVMGetElementType(type);
			continue;
		}
		field = LLVMConstIntGetZExtValue(LLVMGetOperand(gep, i));
		if (i == index)
			return (struct gep_step){ .offset = LLVMOffsetOfElement(layout, type,
										field) };
		type = LLVMStructGetTypeAtIndex(type, field);
	}
	return (struct gep_step){ .scale = ir_size_of(type) };
}

static unsigned int attribute_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
	return LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name));
}

void ir_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
		      uint64_t value)
{
	LLVMAddAttributeAtIndex(function, index,
				LLVMCreateEnumAttribute(ir.context, attribute_kind(name), value));
}

/* @function may also be a call. */
void ir_remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
	if (LLVMIsACallInst(function))
		LLVMRemoveCallSiteEnumAttribute(function, index, attribute_kind(name));
	else
		LLVMRemoveEnumAttributeAtIndex(function, index, attribute_kind(name));
}

/* Both are functions, or both are calls. */
void ir_copy_attributes(LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index)
{
	bool call = LLVMIsACallInst(from);
	unsigned int count =
		(call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(from, index);
	LLVMAttributeRef *attributes = allocate(count, sizeof(LLVMAttributeRef));

	(call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(from, index, attributes);
	for (unsigned int i = 0; i < count; i++)
		(call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(to, index,
									    attributes[i]);
}

unsigned int ir_metadata_kind(const char *name)
{
	return LLVMGetMDKindIDInContext(ir.context, name, strlen(name));
}

void ir_set_metadata(LLVMValueRef instruction, const char *name, LLVMValueRef *operands,
		     size_t count)
{
	LLVMMetadataRef *items = allocate(count, sizeof(LLVMMetadataRef));

	for (size_t i = 0; i < count; i++)
		items[i] = LLVMValueAsMetadata(operands[i]);
	LLVMSetMetadata(instruction, ir_metadata_kind(name),
			LLVMMetadataAsValue(ir.context,
					    LLVMMDNodeInContext2(ir.context, items, count)));
}

LLVMValueRef ir_add_function(const char *name, LLVMTypeRef result, const struct type_list *types)
{
	LLVMTypeRef type = LLVMFunctionType(result, types->items, types->count, false);

	return LLVMAddFunction(ir.module, name, type);
}

LLVMBasicBlockRef ir_add_block(LLVMValueRef function)
{
	return LLVMAppendBasicBlockInContext(ir.context, function, "");
}

/* What is built has the source line of the last ir_before(), but only within that function. */
void ir_at_end(LLVMBasicBlockRef block)
{
	if (LLVMGetBasicBlockParent(block) != located_function)
		LLVMSetCurrentDebugLocation2(ir.builder, NULL);
	located_function = LLVMGetBasicBlockParent(block);
	LLVMPositionBuilderAtEnd(ir.builder, block);
}

void ir_before(LLVMValueRef instruction)
{
	located_function = ir_function_of(instruction);
	LLVMPositionBuilderBefore(ir.builder, instruction);
}

void ir_at_start(LLVMValueRef function)
{
	LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));

	while (LLVMIsAAllocaInst(first))
		first = LLVMGetNextInstruction(first);
	ir_before(first);
	LLVMSetCurrentDebugLocation2(ir.builder, NULL);
}

void ir_after(LLVMValueRef instruction)
{
	ir_before(LLVMGetNextInstruction(instruction));
	LLVMSetCurrentDebugLocation2(ir.builder, LLVMInstructionGetDebugLoc(instruction));
}

void ir_expect(LLVMValueRef branch)
{
	static const char kind[] = "branch_weights";
	LLVMValueRef weights[] = {
		LLVMMetadataAsValue(ir.context,
				    LLVMMDStringInContext2(ir.context, kind, strlen(kind))),
		ir_i32(100),
		ir_i32(1),
	};

	ir_set_metadata(branch, "prof", weights, ARRAY_SIZE(weights));
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value)
{
	if (LLVMGetFirstUse(instruction))
		LLVMReplaceAllUsesWith(instruction, value);
	LLVMInstructionEraseFromParent(instruction);
}

void ir_redirect(LLVMValueRef branch, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
	unsigned int count = LLVMGetNumSuccessors(branch);

	for (unsigned int i = 0; i < count; i++)
		if (LLVMGetSuccessor(branch, i) == from)
			LLVMSetSuccessor(branch, i, to);
}

void ir_split_before(LLVMValueRef instruction)
{
	LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
	LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(ir.context, tail, "");
	struct value_list branches = ir_users(LLVMBasicBlockAsValue(tail));

	for (size_t i = 0; i < branches.count; i++)
		ir_redirect(branches.items[i], tail, head);
	move_preceding(instruction, head);
	ir_at_end(head);
	LLVMSetCurrentDebugLocation2(ir.builder, LLVMInstructionGetDebugLoc(instruction));
	LLVMBuildBr(ir.builder, tail);
}

void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef block)
{
	LLVMAddIncoming(phi, &value, &block, 1);
}

LLVMValueRef ir_call(LLVMValueRef function, const struct value_list *args)
{
	return LLVMBuildCall2(ir.builder, LLVMGlobalGetValueType(function), function, args->items,
			      args->count, "");
}

LLVMValueRef ir_call_by_value(LLVMValueRef function, const struct value_list *args)
{
	LLVMValueRef call = ir_call(function, args);

	LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
	for (size_t i = 1; i <= args->count; i++) {
		if (!ir_attribute(function, i, "byval"))
			continue;
		LLVMAddCallSiteAttribute(call, i, ir_attribute(function, i, "byval"));
		LLVMAddCallSiteAttribute(call, i, ir_attribute(function, i, "align"));
	}
	return call;
}

LLVMValueRef ir_call_pointer(LLVMTypeRef result, LLVMValueRef callee, const struct value_list *args)
{
	struct type_list types = ir_types_of(args);
	LLVMTypeRef type = LLVMFunctionType(result, types.items, types.count, false);

	return LLVMBuildCall2(ir.builder, type, callee, args->items, args->count, "");
}

LLVMValueRef ir_intrinsic(const char *name, LLVMTypeRef *overloads, size_t count)
{
	return LLVMGetIntrinsicDeclaration(ir.module, LLVMLookupIntrinsicID(name, strlen(name)),
					   overloads, count);
}

/* Arguments that the intrinsic does not take are NULL. */
LLVMValueRef ir_call_intrinsic(const char *name, LLVMTypeRef overload, LLVMValueRef a,
			       LLVMValueRef b)
{
	LLVMValueRef args[] = { a, b };

	return ir_call(ir_intrinsic(name, &overload, 1), &(struct value_list){ args, !!a + !!b });
}

LLVMValueRef ir_offset(LLVMValueRef pointer, LLVMValueRef bytes)
{
	return LLVMBuildGEP2(ir.builder, ir.i8, pointer, &bytes, 1, "");
}

LLVMValueRef ir_load(LLVMTypeRef type, LLVMValueRef pointer, unsigned int alignment)
{
	LLVMValueRef load = LLVMBuildLoad2(ir.builder, type, pointer, "");

	LLVMSetAlignment(load, alignment);
	return load;
}

LLVMValueRef ir_store(LLVMValueRef value, LLVMValueRef pointer, unsigned int alignment)
{
	LLVMValueRef store = LLVMBuildStore(ir.builder, value, pointer);

	LLVMSetAlignment(store, alignment);
	return store;
}

LLVMValueRef ir_variable(LLVMTypeRef type)
{
	LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(ir_current_function());
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(ir.context);
	LLVMValueRef variable;

	LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
	variable = LLVMBuildAlloca(builder, type, "");
	LLVMDisposeBuilder(builder);
	return variable;
}

LLVMValueRef ir_load_variable(LLVMValueRef variable)
{
	return LLVMBuildLoad2(ir.builder, LLVMGetAllocatedType(variable), variable, "");
}

static const char *string_in(LLVMValueRef entry, unsigned int index)
{
	LLVMValueRef text = LLVMGetInitializer(ir_without_casts(LLVMGetOperand(entry, index)));
	size_t length;

	return LLVMIsAConstantDataArray(text) ? LLVMGetAsString(text, &length) : "";
}

struct annotation_list ir_annotations(void)
{
	LLVMValueRef table = LLVMGetNamedGlobal(ir.module, "llvm.global.annotations");
	LLVMValueRef entries = table ? LLVMGetInitializer(table) : NULL;
	struct annotation_list annotations = {};

	for (int i = 0; entries && i < LLVMGetNumOperands(entries); i++) {
		LLVMValueRef entry = LLVMGetOperand(entries, i);
		struct annotation annotation = {
			.global = ir_without_casts(LLVMGetOperand(entry, 0)),
			.text = string_in(entry, 1),
			.file = string_in(entry, 2),
			.line = LLVMConstIntGetZExtValue(LLVMGetOperand(entry, 3)),
		};

		list_add(&annotations, annotation);
	}
	return annotations;
}

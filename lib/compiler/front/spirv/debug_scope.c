// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The functions, blocks and local variables of the source. */
#include <dwarf.h>
#include <string.h>

#include "debug.h"
#include "support/llvm_extras.h"

enum {
	FUNCTION_NAME,
	FUNCTION_TYPE,
	FUNCTION_SOURCE,
	FUNCTION_LINE,
	FUNCTION_SCOPE_LINE = 8,
};

enum {
	BLOCK_SOURCE,
	BLOCK_LINE,
	BLOCK_COLUMN,
	BLOCK_PARENT,
	DISCRIMINATOR_PARENT = 2,
};

enum {
	VARIABLE_NAME,
	VARIABLE_TYPE,
	VARIABLE_SOURCE,
	VARIABLE_LINE,
	VARIABLE_PARENT = 5,
	VARIABLE_FLAGS,
	VARIABLE_NUMBER,
};

#define PARAMETERS_MAX 1024

/* LLVM's own operation, which DWARF lacks. */
#define OP_FRAGMENT 0x1000

/* A DebugDeclare or a DebugValue, which waits until its function has all its values. */
struct noted {
	const struct instruction *instruction;
	LLVMBasicBlockRef block;
	LLVMValueRef previous; /* the last instruction before it in the block, or NULL */
	LLVMMetadataRef inlined_at;
};

DECLARE_LIST(noted_list, struct noted);
DECLARE_LIST(word_list, uint64_t);

static struct map made;
static struct noted_list noted;

/*
 * Memoizes @make for @instruction. The depth limit stops a cycle of scopes in a malformed module.
 */
static LLVMMetadataRef make_once(const struct instruction *instruction,
				 LLVMMetadataRef (*make)(const struct instruction *instruction))
{
	static unsigned int depth;
	LLVMMetadataRef node = map_get(&made, instruction);

	if (node || depth == DEBUG_NESTING_MAX)
		return node;
	depth++;
	node = make(instruction);
	depth--;
	if (node)
		map_put(&made, instruction, node);
	return node;
}

static LLVMMetadataRef make_function(const struct instruction *function)
{
	const char *name = debug_string(debug_operand(function, FUNCTION_NAME));
	LLVMMetadataRef file = debug_file(debug_operand(function, FUNCTION_SOURCE));
	LLVMMetadataRef type = debug_function_type(debug_operand(function, FUNCTION_TYPE), file);

	return LLVMDIBuilderCreateFunction(debug_builder(), file, name, strlen(name), "", 0, file,
					   debug_number(function, FUNCTION_LINE), type, false, true,
					   debug_number(function, FUNCTION_SCOPE_LINE), 0, false);
}

static LLVMMetadataRef make_block(const struct instruction *block)
{
	LLVMMetadataRef parent = debug_scope(debug_operand(block, BLOCK_PARENT));
	uint16_t column = debug_number(block, BLOCK_COLUMN);
	LLVMMetadataRef file;

	if (!parent)
		return NULL;
	file = debug_file(debug_operand(block, BLOCK_SOURCE));
	return LLVMDIBuilderCreateLexicalBlock(debug_builder(), parent, file,
					       debug_number(block, BLOCK_LINE), column);
}

/* These two only wrap another scope. */
static LLVMMetadataRef make_inner_scope(const struct instruction *scope)
{
	return debug_scope(debug_operand(scope, debug_op(scope) == DEBUG_OP(TypeTemplate) ?
							0 :
							DISCRIMINATOR_PARENT));
}

LLVMMetadataRef debug_scope(const struct instruction *scope)
{
	switch (debug_op(scope)) {
	case DEBUG_OP(Function):
		return make_once(scope, make_function);
	case DEBUG_OP(LexicalBlock):
		return make_once(scope, make_block);
	case DEBUG_OP(LexicalBlockDiscriminator):
	case DEBUG_OP(TypeTemplate):
		return make_once(scope, make_inner_scope);
	default:
		return NULL;
	}
}

/* DPC++ puts a column after the line. Two calls on one line must stay two. */
static LLVMMetadataRef make_call(const struct instruction *call)
{
	unsigned int at = debug_op(debug_operand(call, 1)) == NOT_DEBUG ? 2 : 1;
	LLVMMetadataRef scope = debug_scope(debug_operand(call, at));
	uint16_t column = at == 2 ? debug_number(call, 1) : 0;
	LLVMMetadataRef place;

	if (!scope)
		return NULL;
	place = LLVMDIBuilderCreateDebugLocation(ir.context, debug_number(call, 0), column, scope,
						 debug_inlined_at(debug_operand(call, at + 1)));
	return metadata_make_distinct(place);
}

LLVMMetadataRef debug_inlined_at(const struct instruction *call)
{
	return debug_op(call) == DEBUG_OP(InlinedAt) ? make_once(call, make_call) : NULL;
}

/* It should be the id of a constant, but DPC++ writes the number itself. */
static uint32_t parameter_number(const struct instruction *variable)
{
	if (debug_count(variable) <= VARIABLE_NUMBER)
		return 0;
	if (spirv.generator == SPIRV_KHRONOS_TRANSLATOR)
		return variable->operands[variable->count - 1];
	return debug_number(variable, VARIABLE_NUMBER);
}

static LLVMMetadataRef make_variable(const struct instruction *variable)
{
	const char *name = debug_string(debug_operand(variable, VARIABLE_NAME));
	LLVMMetadataRef scope = debug_scope(debug_operand(variable, VARIABLE_PARENT));
	LLVMMetadataRef type = debug_type(debug_operand(variable, VARIABLE_TYPE));
	LLVMMetadataRef file = debug_file(debug_operand(variable, VARIABLE_SOURCE));
	uint32_t line = debug_number(variable, VARIABLE_LINE), number = parameter_number(variable);
	LLVMDIFlags flags =
		strcmp(name, "this") ? 0 : LLVMDIFlagArtificial | LLVMDIFlagObjectPointer;

	if (!scope || !type)
		return NULL;
	if (number && number <= PARAMETERS_MAX)
		return LLVMDIBuilderCreateParameterVariable(debug_builder(), scope, name,
							    strlen(name), number, file, line, type,
							    false, flags);
	return LLVMDIBuilderCreateAutoVariable(debug_builder(), scope, name, strlen(name), file,
					       line, type, false, flags, 0);
}

/* Returns NULL if it has an operation that is not known. */
static LLVMMetadataRef expression_of(const struct instruction *expression)
{
	static const uint64_t codes[] = {
		DW_OP_deref, DW_OP_plus,   DW_OP_minus,	      DW_OP_plus_uconst, DW_OP_bit_piece,
		DW_OP_swap,  DW_OP_xderef, DW_OP_stack_value, DW_OP_constu,	 OP_FRAGMENT,
	};
	struct word_list words = {};
	LLVMMetadataRef node;

	if (debug_op(expression) != DEBUG_OP(Expression))
		return NULL;
	for (unsigned int i = 0; i < debug_count(expression); i++) {
		const struct instruction *operation = debug_operand(expression, i);

		if (debug_op(operation) != DEBUG_OP(Operation) ||
		    debug_number(operation, 0) >= ARRAY_SIZE(codes))
			return NULL;
		list_add(&words, codes[debug_number(operation, 0)]);
		for (unsigned int j = 1; j < debug_count(operation); j++)
			list_add(&words, debug_number(operation, j));
	}
	node = LLVMDIBuilderCreateExpression(debug_builder(), words.items, words.count);
	return expression_is_valid(node) ? node : NULL;
}

void debug_note_variable(LLVMMetadataRef inlined_at)
{
	LLVMBasicBlockRef block = LLVMGetInsertBlock(ir.builder);
	struct noted note = { spirv.at, block, LLVMGetLastInstruction(block), inlined_at };

	list_add(&noted, note);
}

/* Returns NULL for what @function has not computed. */
static LLVMValueRef value_in(LLVMValueRef function, const struct instruction *definition)
{
	const struct id *id = definition ? &spirv.ids[definition->result] : NULL;

	if (!id || !id->value || !definition->type || id->is_placeholder ||
	    (id->owner && id->owner != function) || !LLVMTypeIsSized(LLVMTypeOf(id->value)))
		return NULL;
	return id->value;
}

/* DPC++ names a variable by its generic address, but LLVM follows only the variable itself. */
static LLVMValueRef address_in(LLVMValueRef value)
{
	while (value && LLVMIsAAddrSpaceCastInst(value))
		value = LLVMGetOperand(value, 0);
	return value && ir_is_pointer(value) ? value : NULL;
}

static void place_variable(LLVMValueRef function, const struct noted *note)
{
	const struct instruction *variable = debug_operand(note->instruction, 0);
	LLVMValueRef next = note->previous ? LLVMGetNextInstruction(note->previous) :
					     LLVMGetFirstInstruction(note->block);
	struct variable_record record = {
		.value = value_in(function, debug_operand(note->instruction, 1)),
		.expression = expression_of(debug_operand(note->instruction, 2)),
		.is_address = debug_op(note->instruction) == DEBUG_OP(Declare),
	};

	if (debug_op(variable) == DEBUG_OP(LocalVariable))
		record.variable = make_once(variable, make_variable);
	if (record.is_address)
		record.value = address_in(record.value);
	while (next && LLVMIsAPHINode(next))
		next = LLVMGetNextInstruction(next);
	if (!next || !record.variable ||
	    (record.is_address && (!record.value || !record.expression)))
		return;
	if (!record.expression) {
		record.value = NULL;
		record.expression = LLVMDIBuilderCreateExpression(debug_builder(), NULL, 0);
	}
	record.location =
		LLVMDIBuilderCreateDebugLocation(ir.context, LLVMDIVariableGetLine(record.variable),
						 0, LLVMDIVariableGetScope(record.variable),
						 note->inlined_at);
	ir_before(next);
	record_add(ir.builder, record);
}

void debug_place_variables(LLVMValueRef function)
{
	for (size_t i = 0; function && i < noted.count; i++)
		place_variable(function, &noted.items[i]);
	noted = (struct noted_list){};
}

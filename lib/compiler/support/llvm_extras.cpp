// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

#include "llvm_extras.h"

using namespace llvm;

/* DW_OP_constu, an address space, DW_OP_swap and DW_OP_xderef. */
#define XDEREF_WORDS 4

static variable_record describe(const DbgVariableRecord &record)
{
	bool is_lost = record.hasArgList() || record.isKillLocation();

	return {
		is_lost ? nullptr : wrap(record.getValue()),
		wrap(record.getVariable()),
		wrap(record.getExpression()),
		wrap(record.getDebugLoc().get()),
		record.isDbgDeclare(),
		!record.getExpression()->isComplex(),
	};
}

void records_visit(LLVMValueRef instruction, bool (*visit)(variable_record record, void *data),
		   void *data)
{
	SmallVector<DbgVariableRecord *> records;

	/* @visit may add records and instructions at this very place. */
	for (DbgVariableRecord &record :
	     filterDbgVars(unwrap<Instruction>(instruction)->getDbgRecordRange()))
		records.push_back(&record);
	for (DbgVariableRecord *record : records)
		if (!visit(describe(*record), data))
			record->eraseFromParent();
}

void record_add(LLVMBuilderRef builder, variable_record record)
{
	using Type = DbgVariableRecord::LocationType;
	DIExpression *expression = unwrap<DIExpression>(record.expression);
	Value *value = unwrap(record.value);

	if (!value) {
		value = PoisonValue::get(unwrap(builder)->getInt1Ty());
		expression = const_cast<DIExpression *>(
			DIExpression::convertToUndefExpression(expression));
	}
	unwrap(builder)
		->GetInsertBlock()
		->insertDbgRecordBefore(new DbgVariableRecord(ValueAsMetadata::get(value),
							      unwrap<DILocalVariable>(
								      record.variable),
							      expression,
							      unwrap<DILocation>(record.location),
							      record.is_address ? Type::Declare :
										  Type::Value),
					unwrap(builder)->GetInsertPoint());
}

LLVMMetadataRef expression_through_pointer(LLVMMetadataRef expression)
{
	return wrap(
		DIExpression::prepend(unwrap<DIExpression>(expression), DIExpression::DerefBefore));
}

void move_preceding(LLVMValueRef instruction, LLVMBasicBlockRef block)
{
	Instruction *end = unwrap<Instruction>(instruction);
	BasicBlock *from = end->getParent();

	unwrap(block)->splice(unwrap(block)->end(), from, from->begin(), end->getIterator());
}

static DISubprogram *root_of(const DILocation *location)
{
	return location->getInlinedAtScope()->getSubprogram();
}

LLVMMetadataRef location_root(LLVMMetadataRef location)
{
	return wrap(root_of(unwrap<DILocation>(location)));
}

/* @change gives the new location for each old one. A record that is left with none goes. */
static void change_locations(Function &function, function_ref<DILocation *(DILocation *)> change)
{
	for (Instruction &instruction : instructions(function)) {
		if (instruction.getDebugLoc())
			instruction.setDebugLoc(change(instruction.getDebugLoc()));
		updateLoopMetadataDebugLocations(instruction, [&](Metadata *item) -> Metadata * {
			auto *location = dyn_cast<DILocation>(item);

			return location ? change(location) : item;
		});
		for (DbgRecord &record : make_early_inc_range(instruction.getDbgRecordRange())) {
			record.setDebugLoc(change(record.getDebugLoc()));
			if (!record.getDebugLoc())
				record.eraseFromParent();
		}
	}
}

void locations_inline_at(LLVMValueRef function, LLVMMetadataRef call)
{
	LLVMContext &context = unwrap(function)->getContext();
	DenseMap<const MDNode *, MDNode *> chains;

	change_locations(*unwrap<Function>(function), [&](DILocation *old) {
		DebugLoc chain =
			DebugLoc::appendInlinedAt(old, unwrap<DILocation>(call), context, chains);

		return DILocation::get(context, old->getLine(), old->getColumn(), old->getScope(),
				       chain.get());
	});
}

void locations_keep_only(LLVMValueRef function, LLVMMetadataRef subprogram)
{
	change_locations(*unwrap<Function>(function), [&](DILocation *old) {
		return wrap(root_of(old)) == subprogram ? old : nullptr;
	});
}

void records_drop_address_spaces(LLVMValueRef function)
{
	for (Instruction &instruction : instructions(*unwrap<Function>(function))) {
		for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
			ArrayRef<uint64_t> words = record.getExpression()->getElements();
			const uint64_t *xderef = find(words, dwarf::DW_OP_xderef);
			size_t end = xderef - words.begin() + 1;

			if (xderef == words.end() || end < XDEREF_WORDS ||
			    xderef[-1] != dwarf::DW_OP_swap || xderef[-3] != dwarf::DW_OP_constu)
				continue;
			SmallVector<uint64_t> rest(words.take_front(end - XDEREF_WORDS));

			append_range(rest, words.drop_front(end));
			record.setExpression(DIExpression::get(instruction.getContext(), rest));
		}
	}
}

LLVMMetadataRef metadata_make_distinct(LLVMMetadataRef node)
{
	return wrap(MDNode::replaceWithDistinct(unwrap<MDNode>(node)->clone()));
}

bool expression_is_valid(LLVMMetadataRef expression)
{
	return unwrap<DIExpression>(expression)->isValid();
}

LLVMMetadataRef scope_subprogram(LLVMMetadataRef scope)
{
	return wrap(unwrap<DILocalScope>(scope)->getSubprogram());
}

void module_strip_debug_info_if_broken(LLVMModuleRef module)
{
	bool is_broken = false;

	if (!verifyModule(*unwrap(module), nullptr, &is_broken) && is_broken)
		StripDebugInfo(*unwrap(module));
}

void function_strip_debug_info(LLVMValueRef function)
{
	stripDebugInfo(*unwrap<Function>(function));
}

const char *subprogram_name(LLVMMetadataRef subprogram)
{
	StringRef name = unwrap<DISubprogram>(subprogram)->getName();

	return name.empty() ? "" : name.data();
}

void subprogram_rename(LLVMMetadataRef subprogram, const char *name)
{
	const unsigned int name_operand = 2;
	DISubprogram *node = unwrap<DISubprogram>(subprogram);

	node->replaceOperandWith(name_operand, MDString::get(node->getContext(), name));
	node->replaceLinkageName(nullptr);
}

LLVMMetadataRef subprogram_add_artificial(LLVMValueRef function, LLVMMetadataRef neighbour)
{
	DISubprogram *other = unwrap<DISubprogram>(neighbour), *subprogram;
	Function *owner = unwrap<Function>(function);
	DIBuilder builder(*owner->getParent(), false, other->getUnit());

	subprogram =
		builder.createFunction(other->getFile(), owner->getName(), "", other->getFile(), 0,
				       builder.createSubroutineType(
					       builder.getOrCreateTypeArray({})),
				       0, DINode::FlagArtificial, DISubprogram::SPFlagDefinition);
	builder.finalizeSubprogram(subprogram);
	owner->setSubprogram(subprogram);
	return wrap(subprogram);
}

static void fill_record(variable_record *record, DILocalScope *scope, StringRef name, DIType *type,
			unsigned int line)
{
	LLVMContext &context = scope->getContext();

	record->variable = wrap(DILocalVariable::get(context, scope, name, scope->getFile(), line,
						     type, 0, DINode::FlagZero, 0, nullptr));
	record->expression = wrap(DIExpression::get(context, {}));
	record->location = wrap(DILocation::get(context, line, 0, scope));
	record->is_address = true;
}

bool record_from_global(variable_record *record, LLVMValueRef global, LLVMMetadataRef subprogram)
{
	SmallVector<DIGlobalVariableExpression *> descriptions;
	DIGlobalVariable *variable;
	const unsigned int shown_name_operand = 4;
	DILocalScope *scope;

	unwrap<GlobalVariable>(global)->getDebugInfo(descriptions);
	variable = descriptions.empty() ? nullptr : descriptions[0]->getVariable();
	scope = variable ? dyn_cast_or_null<DILocalScope>(variable->getScope()) : nullptr;
	if (!scope || wrap(scope->getSubprogram()) != subprogram)
		return false;
	fill_record(record, scope, variable->getName(), variable->getType(), variable->getLine());
	variable->replaceOperandWith(shown_name_operand, nullptr);
	return true;
}

void record_for_ids(variable_record *record, LLVMMetadataRef subprogram, const char *name)
{
	const unsigned int bits = 64, count = 3;
	DISubprogram *scope = unwrap<DISubprogram>(subprogram);
	LLVMContext &context = scope->getContext();
	Module scratch("", context);
	DIBuilder builder(scratch);
	DIType *id = builder.createBasicType("size_t", bits, dwarf::DW_ATE_unsigned);
	DINodeArray range = builder.getOrCreateArray(builder.getOrCreateSubrange(0, count));

	fill_record(record, scope, name, builder.createArrayType(count * bits, 0, id, range), 0);
}

LLVMValueRef function_copy(LLVMValueRef function)
{
	ValueToValueMapTy copies;
	Function *copy = CloneFunction(unwrap<Function>(function), copies);

	copy->setLinkage(GlobalValue::InternalLinkage);
	return wrap(copy);
}

LLVMValueRef block_extract(LLVMBasicBlockRef block)
{
	CodeExtractorAnalysisCache cache(*unwrap(block)->getParent());

	return wrap(CodeExtractor(ArrayRef(unwrap(block))).extractCodeRegion(cache));
}

void function_infer_address_spaces(LLVMValueRef function, unsigned int generic)
{
	FunctionAnalysisManager analyses;

	analyses.registerPass([] { return AssumptionAnalysis(); });
	analyses.registerPass([] { return DominatorTreeAnalysis(); });
	analyses.registerPass([] { return PassInstrumentationAnalysis(); });
	analyses.registerPass([] { return TargetIRAnalysis(); });
	InferAddressSpacesPass(generic).run(*unwrap<Function>(function), analyses);
}

struct dominators {
	DominatorTree tree;
};

dominators *dominators_find(LLVMValueRef function)
{
	return new dominators{ DominatorTree(*unwrap<Function>(function)) };
}

bool dominators_include(const dominators *dominators, LLVMBasicBlockRef dominator,
			LLVMBasicBlockRef block)
{
	return dominators->tree.dominates(unwrap(dominator), unwrap(block));
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Images and samplers. Their instructions become calls of builtins/image/functions.cl. */
#include "binary/image.h"
#include "module.h"

enum {
	TYPE_DIM = 1,
	TYPE_DEPTH,
	TYPE_ARRAYED,
	TYPE_ACCESS = 7,
};

/* The fields of a sampled image. */
enum {
	SAMPLED_IMAGE,
	SAMPLED_SAMPLER,
};

static unsigned int shape_of_type(const struct instruction *type)
{
	SpvDim dim = word_in(type, TYPE_DIM);

	if (dim > SpvDim3D && dim != SpvDimBuffer)
		reject("an image cannot have the dimensionality %u", dim);
	return (dim == SpvDimBuffer ? 1 | IMAGE_BUFFER : dim + 1) |
	       (word_in(type, TYPE_ARRAYED) ? IMAGE_ARRAYED : 0) |
	       (word_in(type, TYPE_DEPTH) == 1 ? IMAGE_DEPTH : 0);
}

const char *image_type_name(const struct instruction *type)
{
	unsigned int shape = shape_of_type(type);

	return text_of("image%ud%s%s%s_t", shape & IMAGE_DIMENSIONS,
		       shape & IMAGE_BUFFER ? "_buffer" : "", shape & IMAGE_ARRAYED ? "_array" : "",
		       shape & IMAGE_DEPTH ? "_depth" : "");
}

const char *image_access_name(const struct instruction *type)
{
	SpvAccessQualifier access =
		type->count > TYPE_ACCESS ? word_in(type, TYPE_ACCESS) : SpvAccessQualifierReadOnly;

	return access == SpvAccessQualifierReadOnly  ? "read_only" :
	       access == SpvAccessQualifierWriteOnly ? "write_only" :
						       "read_write";
}

static const struct instruction *type_of_operand(SpvOp op)
{
	operand_value(0);
	return definition_of(id_of(operand_word(0))->definition->type, op);
}

static LLVMValueRef constant_sampler(const struct operation *operation)
{
	if (operand_word(0) > SpvSamplerAddressingModeRepeatMirrored)
		reject("there is no addressing mode %u", operand_word(0));
	return ir_i32(operand_word(0) << SAMPLER_ADDRESSING_SHIFT |
		      (operand_word(1) ? SAMPLER_NORMALIZED : 0) |
		      (operand_word(2) ? SAMPLER_LINEAR : SAMPLER_NEAREST));
}

static LLVMValueRef combine(const struct operation *operation)
{
	LLVMTypeRef type = type_of(definition_of(spirv.at->type, SpvOpTypeSampledImage)->result);
	LLVMValueRef pair = LLVMGetPoison(type);

	pair = LLVMBuildInsertValue(ir.builder, pair, operand_as(0, images_type()), SAMPLED_IMAGE,
				    "");
	return LLVMBuildInsertValue(ir.builder, pair, operand_as(1, ir.i32), SAMPLED_SAMPLER, "");
}

static LLVMValueRef part_of_pair(unsigned int field)
{
	type_of_operand(SpvOpTypeSampledImage);
	return LLVMBuildExtractValue(ir.builder, operand_value(0), field, "");
}

static LLVMValueRef image_of_pair(const struct operation *operation)
{
	return part_of_pair(SAMPLED_IMAGE);
}

static bool has_floats(LLVMTypeRef type)
{
	return !ir_is_kind(ir_element(type_in(type, CLASS_NUMBER)), LLVMIntegerTypeKind);
}

static LLVMValueRef converted(LLVMValueRef value, LLVMTypeRef type)
{
	return has_floats(type) ? LLVMBuildFPCast(ir.builder, value, type, "") :
				  LLVMBuildIntCast2(ir.builder, value, type, true, "");
}

/* Cuts @value, or pads it with zeros, to the length of @type, and converts its elements. */
static LLVMValueRef resized(LLVMValueRef value, LLVMTypeRef type)
{
	unsigned int count = ir_element_count(LLVMTypeOf(value));
	LLVMValueRef result = LLVMConstNull(type);

	for (unsigned int i = 0; i < smaller(count, ir_element_count(type)); i++) {
		LLVMValueRef element =
			count == 1 ? value :
				     LLVMBuildExtractElement(ir.builder, value, ir_i32(i), "");

		element = converted(element, ir_element(type));
		if (ir_element(type) == type)
			return element;
		result = LLVMBuildInsertElement(ir.builder, result, element, ir_i32(i), "");
	}
	return result;
}

/* Four words, of floats or of integers as @type has. */
static LLVMTypeRef four_of(LLVMTypeRef type)
{
	return LLVMVectorType(has_floats(type) ? ir.f32 : ir.i32, 4);
}

static LLVMValueRef read_with(LLVMValueRef image, const struct instruction *type,
			      LLVMValueRef sampler)
{
	LLVMValueRef at = operand_in(1, CLASS_NUMBER), colour;
	const struct value_list *args =
		VALUES(image, ir_i32(shape_of_type(type)), ir_i32(has_floats(result_type())),
		       sampler, resized(at, four_of(LLVMTypeOf(at))));

	colour = symbol_call(has_floats(LLVMTypeOf(at)) ? "__svmdev_sample_image" :
							  "__svmdev_read_image",
			     four_of(ir.i32), args);
	return resized(LLVMBuildBitCast(ir.builder, colour, four_of(result_type()), ""),
		       result_type());
}

static LLVMValueRef read_image(const struct operation *operation)
{
	return read_with(operand_value(0), type_of_operand(SpvOpTypeImage),
			 ir_i32(SAMPLER_NEAREST));
}

static LLVMValueRef sample(const struct operation *operation)
{
	uint32_t type = word_in(type_of_operand(SpvOpTypeSampledImage), 0);

	return read_with(part_of_pair(SAMPLED_IMAGE), definition_of(type, SpvOpTypeImage),
			 part_of_pair(SAMPLED_SAMPLER));
}

static LLVMValueRef write_image(const struct operation *operation)
{
	LLVMValueRef colour = operand_in(2, CLASS_NUMBER);
	const struct value_list *args =
		VALUES(operand_value(0), ir_i32(shape_of_type(type_of_operand(SpvOpTypeImage))),
		       ir_i32(has_floats(LLVMTypeOf(colour))),
		       resized(operand_in(1, CLASS_INTEGER), four_of(ir.i32)),
		       LLVMBuildBitCast(ir.builder, resized(colour, four_of(LLVMTypeOf(colour))),
					four_of(ir.i32), ""));

	symbol_call("__svmdev_write_image", ir.none, args);
	return NULL;
}

#define WORD_OF(field) (offsetof(struct image_descriptor, field) / sizeof(uint32_t))

static LLVMValueRef descriptor_words(void)
{
	return LLVMBuildBitCast(ir.builder, operand_as(0, images_type()),
				LLVMVectorType(ir.i32,
					       sizeof(struct image_descriptor) / sizeof(uint32_t)),
				"");
}

static LLVMValueRef query_size(const struct operation *operation)
{
	bool has_height = (shape_of_type(type_of_operand(SpvOpTypeImage)) & IMAGE_DIMENSIONS) > 1;
	LLVMValueRef words = descriptor_words();
	LLVMValueRef fields[] = { ir_i32(WORD_OF(width)),
				  ir_i32(has_height ? WORD_OF(height) : WORD_OF(depth)),
				  ir_i32(WORD_OF(depth)) };

	return resized(LLVMBuildShuffleVector(ir.builder, words, words,
					      LLVMConstVector(fields, ARRAY_SIZE(fields)), ""),
		       type_in(result_type(), CLASS_INTEGER));
}

/* SPIR-V numbers the orders and the types as OpenCL does, but from zero. */
#define FIRST_ORDER 0x10b0
#define FIRST_TYPE  0x10d0

static LLVMValueRef query_format(const struct operation *operation)
{
	LLVMValueRef format = LLVMBuildExtractElement(ir.builder, descriptor_words(),
						      ir_i32(WORD_OF(format)), "");

	format =
		LLVMBuildSub(ir.builder, format, ir_i32(IMAGE_FORMAT(FIRST_ORDER, FIRST_TYPE)), "");
	return operation->op == SpvOpImageQueryOrder ?
		       LLVMBuildLShr(ir.builder, format, ir_i32(16), "") :
		       LLVMBuildAnd(ir.builder, format, ir_i32(UINT16_MAX), "");
}

const struct operation image_operations[] = {
	{ SpvOpConstantSampler, constant_sampler },
	{ SpvOpSampledImage, combine },
	{ SpvOpImage, image_of_pair },
	{ SpvOpImageRead, read_image },
	{ SpvOpImageSampleExplicitLod, sample },
	{ SpvOpImageWrite, write_image },
	{ SpvOpImageQuerySize, query_size },
	{ SpvOpImageQuerySizeLod, query_size },
	{ SpvOpImageQueryFormat, query_format },
	{ SpvOpImageQueryOrder, query_format },
	{},
};

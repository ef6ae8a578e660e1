// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The format of saved programs. */
#include <kselftest_harness.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "image/abi.h"
#include "image/code.h"
#include "image/format.h"

static const struct {
	struct format_code header;
	char text[16];
	uint64_t data;
	uint32_t relocation;
} __attribute__((packed)) code = {
	.header = { 16, 8, 5000, 1, FORMAT_NO_CONSTRUCTOR },
	.text = "some code",
	.data = 5,
	.relocation = FORMAT_PAGE,
};

static const struct image_arg args[] = {
	{ "p", "int*", IMAGE_ARG_GLOBAL, IMAGE_ARG_CONST, 0, 8 },
	{ "n", "uint", IMAGE_ARG_VALUE, 0, 8, 4 },
};

static const struct image_kernel kernel = {
	"k", "", args, 2, 12, .group_size_max = 1024, .lanes = 8, .sub_group_size = 1, .entry = 3,
};

static const struct image sample = {
	.kind = IMAGE_EXECUTABLE,
	.ir = { "portable", 8 },
	.target = "x86-64-v3",
	.code = { &code, sizeof(code) },
	.kernels = &kernel,
	.kernel_count = 1,
	.dependencies = &(struct image_dependency){ "a b.h", .absent = true },
	.dependency_count = 1,
};

FIXTURE(image)
{
	char *bytes;
	size_t size;
};

FIXTURE_SETUP(image)
{
	FILE *file = open_memstream(&self->bytes, &self->size);

	ASSERT_EQ(0, image_write(&sample, file));
	ASSERT_EQ(0, fclose(file));
}

FIXTURE_TEARDOWN(image)
{
	free(self->bytes);
}

static void seal(char *bytes, size_t size)
{
	const size_t unsummed = offsetof(struct format_header, size);
	struct format_header *header = (void *)bytes;

	header->size = size;
	header->checksum = XXH3_64bits(bytes + unsummed, size - unsummed);
}

static char *load(struct image_bytes bytes)
{
	struct code_layout layout = code_layout(bytes);
	char *base = calloc(1, layout.text_size + layout.data_size);

	if (base) {
		code_load_text(bytes, base);
		code_load_data(bytes, base);
	}
	return base;
}

TEST_F(image, reads_back_and_loads)
{
	const char *why;
	struct image *image = image_parse(self->bytes, self->size, &why);
	char *base;

	ASSERT_NE(NULL, image);
	EXPECT_STREQ("x86-64-v3", image->target);
	EXPECT_STREQ("uint", image->kernels[0].args[1].type_name);
	EXPECT_EQ(3, image->kernels[0].entry);
	EXPECT_STREQ("a b.h", image->dependencies[0].path);
	EXPECT_TRUE(image->dependencies[0].absent);
	EXPECT_EQ(2 * FORMAT_PAGE, code_layout(image->code).data_size);

	base = load(image->code);
	EXPECT_STREQ("some code", base);
	EXPECT_EQ(base + 5, *(char **)(base + FORMAT_PAGE));
	free(base);
	image_free(image);
}

TEST_F(image, every_truncation_and_flipped_bit_is_refused)
{
	const char *why;

	for (size_t size = 0; size < self->size; size++) {
		ASSERT_EQ(NULL, image_parse(self->bytes, size, &why));
		ASSERT_NE(NULL, strstr(why, size < 8 ? "not made by" : "truncated"));
	}
	for (size_t bit = 0; bit < 8 * self->size; bit++) {
		self->bytes[bit / 8] ^= 1 << bit % 8;
		ASSERT_EQ(NULL, image_parse(self->bytes, self->size, &why));
		ASSERT_NE(NULL, why);
		self->bytes[bit / 8] ^= 1 << bit % 8;
	}
}

static bool is_inside(const char *text, const char *bytes, size_t size)
{
	return text >= bytes && text + strlen(text) < bytes + size;
}

TEST_F(image, seeded_damage_with_a_right_checksum_stays_in_bounds)
{
	unsigned short seed[3] = { 1, 2, 3 };
	char *bytes = malloc(self->size);
	unsigned int refused = 0;

	for (int round = 0; round < 50000; round++) {
		struct image *image;
		const char *why;

		memcpy(bytes, self->bytes, self->size);
		for (int i = nrand48(seed) % 3; i >= 0; i--)
			bytes[nrand48(seed) % self->size] = nrand48(seed) >> nrand48(seed) % 31;
		seal(bytes, self->size);
		image = image_parse(bytes, self->size, &why);
		refused += !image;
		for (size_t i = 0; image && i < image->kernel_count; i++) {
			const struct image_kernel *found = &image->kernels[i];

			ASSERT_TRUE(is_inside(found->name, bytes, self->size));
			for (size_t j = 0; j < found->arg_count; j++)
				ASSERT_GE(found->args_size,
					  found->args[j].offset + found->args[j].size);
		}
		if (image && image->target && code_layout(image->code).data_size < 1 << 20)
			free(load(image->code));
		image_free(image);
	}
	EXPECT_LT(10000, refused);
	free(bytes);
}

TEST_F(image, unknown_sections_are_skipped)
{
	const struct format_section later = { .type = 1000, .record_size = 2, .record_count = 2 };
	size_t size = self->size + sizeof(later) + 4;
	struct image *image;
	const char *why;

	self->bytes = realloc(self->bytes, size);
	memset(mempcpy(self->bytes + self->size, &later, sizeof(later)), 0, 4);
	seal(self->bytes, size);
	image = image_parse(self->bytes, size, &why);
	ASSERT_NE(NULL, image);
	EXPECT_EQ(1, image->kernel_count);
	image_free(image);
}

TEST_F(image, code_of_another_abi_leaves_the_ir)
{
	const struct format_section target = { FORMAT_TARGET, sizeof(struct format_target), 1 };
	char *found = memmem(self->bytes, self->size, &target, sizeof(target));
	struct image *image;
	const char *why;

	ASSERT_NE(NULL, found);
	found[sizeof(target) + offsetof(struct format_target, abi_version)] = ABI_VERSION + 1;
	seal(self->bytes, self->size);
	image = image_parse(self->bytes, self->size, &why);
	ASSERT_NE(NULL, image);
	EXPECT_EQ(NULL, image->target);
	EXPECT_EQ(0, image->kernel_count);
	EXPECT_EQ(0, memcmp("portable", image->ir.data, image->ir.size));
	image_free(image);
}

TEST_HARNESS_MAIN

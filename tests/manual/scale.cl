// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The kernel that spirv.md compiles. */

float __attribute__((overloadable)) __spirv_SpecConstant(int id, float otherwise);

kernel void scale(global float *x)
{
	x[get_global_id(0)] *= __spirv_SpecConstant(0, 1.0f);
}

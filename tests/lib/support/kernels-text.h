/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* In NAME.c, this is the text of NAME.cl. */
#ifndef SVMDEV_TESTS_KERNELS_TEXT_H
#define SVMDEV_TESTS_KERNELS_TEXT_H

extern const char kernels_text[];
__asm__(".pushsection .rodata\n"
	".globl kernels_text\n"
	"kernels_text: .incbin \"" __BASE_FILE__ "l\"\n"
	".byte 0\n"
	".popsection");

#endif

/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The addresses that Linux gives a program that has not asked for higher ones. */
#ifndef SVMDEV_BASE_ARCH_ADDRESS_H
#define SVMDEV_BASE_ARCH_ADDRESS_H

#ifdef __x86_64__
#define ADDRESS_BITS 47
#else
#define ADDRESS_BITS 48
#endif

#endif

/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The strongly connected components of a control-flow graph. A component that has more than one
 * block is a loop.
 */
#ifndef SVMDEV_COMPILER_SUPPORT_COMPONENTS_H
#define SVMDEV_COMPILER_SUPPORT_COMPONENTS_H

#include "ir.h"

DECLARE_LIST(component_list, struct block_list);

/*
 * Returns a list of blocks for each component, counting only the edges among @blocks. A component
 * comes after all that it can reach.
 */
struct component_list components_find(const struct block_list *blocks);

struct loop_blocks {
	struct block_list entries; /* which have a predecessor outside the loop */
	struct block_list body; /* the others, whose components are the inner loops */
};

/* Splits the blocks of @loop, which is a component, into its entries and its body. */
struct loop_blocks components_open(const struct block_list *loop);

#endif

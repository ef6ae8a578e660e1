// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "vectorize.h"

struct vectorized vectorize(LLVMValueRef function, const struct target *target)
{
	return (struct vectorized){};
}

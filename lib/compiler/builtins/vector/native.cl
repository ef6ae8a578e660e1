// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "width.h"
#define N(name) BUILTIN floatn native_##name(floatn x) { return name(x); }
N(sin) N(cos) N(tan) N(exp) N(exp2) N(exp10) N(log) N(log2) N(log10)
BUILTIN floatn native_powr(floatn x, floatn y) { return powr(x, y); }

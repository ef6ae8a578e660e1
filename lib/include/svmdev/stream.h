/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Streams, for kernels. Pass one from svmdev_create_stream() or clCreateStreamSVMDEV().
 *
 *   C++ for OpenCL:  kernel void k(svmdev::stream os) { os << "n = " << n << svmdev::endl; }
 *   OpenCL C:        kernel void k(svmdev_stream os) { svmdev_put(os, n); svmdev_endl(os); }
 */
#ifndef SVMDEV_STREAM_H
#define SVMDEV_STREAM_H

#include <svmdev/stream_request.h>

typedef struct svmdev_stream {
	ulong __value;
} svmdev_stream;

#ifdef __cplusplus
extern "C" long __svmdev_service(uint service, ulong a, ulong b, ulong c);
#else
long __svmdev_service(uint service, ulong a, ulong b, ulong c);
#endif

/* OpenCL C 1.1 has no static functions. */
#define __svmdev_inline \
	inline __attribute__((__overloadable__, __always_inline__, internal_linkage))

__svmdev_inline void __svmdev_ask(svmdev_stream os, uint request, ulong value)
{
	__svmdev_service(SVMDEV_STREAM_SERVICE, os.__value, request, value);
}

/* Manipulators. Their state is the work-item's own, and starts afresh with each launch. */

#define __SVMDEV_MANIPULATORS(X)     \
	X(endl, END, '\n')           \
	X(flush, END, 0)             \
	X(dec, BASE, 10)             \
	X(hex, BASE, 16)             \
	X(oct, BASE, 8)              \
	X(showbase, SHOWBASE, 1)     \
	X(noshowbase, SHOWBASE, 0)   \
	X(showpos, SHOWPOS, 1)       \
	X(noshowpos, SHOWPOS, 0)     \
	X(fixed, NOTATION, 'f')      \
	X(scientific, NOTATION, 'e') \
	X(hexfloat, NOTATION, 'a')   \
	X(defaultfloat, NOTATION, 'g')

#define __SVMDEV_SETTERS(X) X(setbase, BASE) X(setprecision, PRECISION) X(setw, WIDTH)

#define __SVMDEV_MANIPULATOR(name, request, value)                \
	__svmdev_inline void svmdev_##name(svmdev_stream os)      \
	{                                                         \
		__svmdev_ask(os, SVMDEV_STREAM_##request, value); \
	}

#define __SVMDEV_SETTER(name, request)                                  \
	__svmdev_inline void svmdev_##name(svmdev_stream os, int value) \
	{                                                               \
		__svmdev_ask(os, SVMDEV_STREAM_##request, value);       \
	}

__SVMDEV_MANIPULATORS(__SVMDEV_MANIPULATOR)
__SVMDEV_SETTERS(__SVMDEV_SETTER)

/* Numbers and vectors. A vector is "1, 2, 3", and a width applies to each of its elements. */

#define __SVMDEV_VECTOR(type, count)                                         \
	__svmdev_inline void svmdev_put(svmdev_stream os, type##count value) \
	{                                                                    \
		for (int i = 0; i < (count); i++)                            \
			__svmdev_element(os, value[i], i, count);            \
	}

#define __SVMDEV_NUMBER(type, request, bits)                                                  \
	__svmdev_inline void __svmdev_element(svmdev_stream os, type value, int i, int count) \
	{                                                                                     \
		uint more = i + 1 < count ? SVMDEV_STREAM_KEEP_WIDTH : 0;                     \
		__svmdev_ask(os, SVMDEV_STREAM_##request | sizeof(type) << 8 | more, bits);   \
		if (more)                                                                     \
			__svmdev_punctuate(os, ", ");                                         \
	}                                                                                     \
	__SVMDEV_VECTOR(type, 2)                                                              \
	__SVMDEV_VECTOR(type, 3)                                                              \
	__SVMDEV_VECTOR(type, 4)                                                              \
	__SVMDEV_VECTOR(type, 8)                                                              \
	__SVMDEV_VECTOR(type, 16)

#define __SVMDEV_SCALAR(type, request, bits)                          \
	__SVMDEV_NUMBER(type, request, bits)                          \
	__svmdev_inline void svmdev_put(svmdev_stream os, type value) \
	{                                                             \
		__svmdev_element(os, value, 0, 1);                    \
	}

__svmdev_inline void __svmdev_punctuate(svmdev_stream os, const __constant char *text)
{
	__svmdev_ask(os, SVMDEV_STREAM_PUNCTUATION, (ulong)text);
}

__SVMDEV_NUMBER(char, SIGNED, value)
__SVMDEV_SCALAR(uchar, UNSIGNED, value)
__SVMDEV_SCALAR(short, SIGNED, value)
__SVMDEV_SCALAR(ushort, UNSIGNED, value)
__SVMDEV_SCALAR(int, SIGNED, value)
__SVMDEV_SCALAR(uint, UNSIGNED, value)
__SVMDEV_SCALAR(long, SIGNED, value)
__SVMDEV_SCALAR(ulong, UNSIGNED, value)
__SVMDEV_SCALAR(float, FLOAT, as_uint(value))
__SVMDEV_SCALAR(double, DOUBLE, as_ulong(value))

/* A char is a character. As in SYCL, a signed or unsigned one is a number. */
__svmdev_inline void svmdev_put(svmdev_stream os, char value)
{
	__svmdev_ask(os, SVMDEV_STREAM_CHAR, value);
}

__svmdev_inline void svmdev_put(svmdev_stream os, signed char value)
{
	__svmdev_element(os, (char)value, 0, 1);
}

__svmdev_inline void svmdev_put(svmdev_stream os, bool value)
{
	__svmdev_ask(os, SVMDEV_STREAM_STRING, value ? (ulong) "true" : (ulong) "false");
}

/* Strings and other pointers, in each address space. */

#define __SVMDEV_POINTERS(space)                                                              \
	__svmdev_inline void svmdev_put(svmdev_stream os, const space char *text)             \
	{                                                                                     \
		__svmdev_ask(os, SVMDEV_STREAM_STRING, (ulong)text);                          \
	}                                                                                     \
	__svmdev_inline void svmdev_put(svmdev_stream os, const volatile space void *pointer) \
	{                                                                                     \
		__svmdev_ask(os, SVMDEV_STREAM_POINTER, (ulong)pointer);                      \
	}

__SVMDEV_POINTERS(__constant)
#ifdef __opencl_c_generic_address_space
__SVMDEV_POINTERS(__generic)
#else
__SVMDEV_POINTERS(__global)
__SVMDEV_POINTERS(__local)
__SVMDEV_POINTERS(__private)
#endif

/* Index-space values, which print as SYCL's do. An id and a range are both an svmdev_index. */

typedef struct svmdev_index {
	uint dims;
	size_t at[3];
} svmdev_index;

typedef struct svmdev_item {
	svmdev_index range, id, offset;
} svmdev_item;

typedef struct svmdev_nd_item {
	svmdev_index global_id, local_id;
} svmdev_nd_item;

typedef struct svmdev_group {
	svmdev_index id, global_range, local_range, group_range;
} svmdev_group;

#define __SVMDEV_INDEX(get)                    \
	{                                      \
		get_work_dim(),                \
		{                              \
			get(0), get(1), get(2) \
		}                              \
	}

#define __SVMDEV_CURRENT(type, name, ...)                      \
	__svmdev_inline svmdev_##type svmdev_this_##name(void) \
	{                                                      \
		svmdev_##type value = __VA_ARGS__;             \
		return value;                                  \
	}

__SVMDEV_CURRENT(index, id, __SVMDEV_INDEX(get_global_id))
__SVMDEV_CURRENT(index, range, __SVMDEV_INDEX(get_global_size))
__SVMDEV_CURRENT(item, item,
		 { svmdev_this_range(), svmdev_this_id(), __SVMDEV_INDEX(get_global_offset) })
__SVMDEV_CURRENT(nd_item, nd_item, { svmdev_this_id(), __SVMDEV_INDEX(get_local_id) })
__SVMDEV_CURRENT(group, group,
		 { __SVMDEV_INDEX(get_group_id), svmdev_this_range(),
		   __SVMDEV_INDEX(get_local_size), __SVMDEV_INDEX(get_num_groups) })

__svmdev_inline void svmdev_put(svmdev_stream os, svmdev_index index)
{
	int count = index.dims < 3 ? index.dims : 3;

	__svmdev_punctuate(os, "{");
	for (int i = 0; i < count; i++)
		__svmdev_element(os, (ulong)index.at[i], i, count);
	__svmdev_punctuate(os, "}");
}

__svmdev_inline void __svmdev_field(svmdev_stream os, const __constant char *label,
				    svmdev_index index)
{
	__svmdev_punctuate(os, label);
	svmdev_put(os, index);
}

__svmdev_inline void svmdev_put(svmdev_stream os, svmdev_item item)
{
	__svmdev_field(os, "item(range: ", item.range);
	__svmdev_field(os, ", id: ", item.id);
	__svmdev_field(os, ", offset: ", item.offset);
	__svmdev_punctuate(os, ")");
}

__svmdev_inline void svmdev_put(svmdev_stream os, svmdev_nd_item item)
{
	__svmdev_field(os, "nd_item(global_id: ", item.global_id);
	__svmdev_field(os, ", local_id: ", item.local_id);
	__svmdev_punctuate(os, ")");
}

__svmdev_inline void svmdev_put(svmdev_stream os, svmdev_group group)
{
	__svmdev_field(os, "group(id: ", group.id);
	__svmdev_field(os, ", global_range: ", group.global_range);
	__svmdev_field(os, ", local_range: ", group.local_range);
	__svmdev_field(os, ", group_range: ", group.group_range);
	__svmdev_punctuate(os, ")");
}

#ifdef __cplusplus
#include <svmdev/stream.hpp>
#endif

#endif

/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The C++ for OpenCL interface of <svmdev/stream.h>, which includes this. */
#ifndef SVMDEV_STREAM_HPP
#define SVMDEV_STREAM_HPP

namespace svmdev
{
using stream = svmdev_stream;
using id = svmdev_index;
using range = svmdev_index;
using item = svmdev_item;
using nd_item = svmdev_nd_item;
using group = svmdev_group;

#define __SVMDEV_THIS(name)                  \
	__svmdev_inline name this_##name()   \
	{                                    \
		return svmdev_this_##name(); \
	}

__SVMDEV_THIS(id)
__SVMDEV_THIS(range)
__SVMDEV_THIS(item)
__SVMDEV_THIS(nd_item)
__SVMDEV_THIS(group)

/* A request in the high half, and its value in the low. An enum needs no address space. */
enum class manipulator : ulong {
};

#define __SVMDEV_PACK(request, value) \
	(::svmdev::manipulator)((ulong)SVMDEV_STREAM_##request << 32 | (uint)(value))

#define __SVMDEV_CONSTANT(name, request, value) \
	constexpr __constant manipulator name = __SVMDEV_PACK(request, value);

#define __SVMDEV_FUNCTION(name, request)              \
	__svmdev_inline manipulator name(int value)   \
	{                                             \
		return __SVMDEV_PACK(request, value); \
	}

__SVMDEV_MANIPULATORS(__SVMDEV_CONSTANT)
__SVMDEV_SETTERS(__SVMDEV_FUNCTION)
} // namespace svmdev

__svmdev_inline svmdev_stream operator<<(svmdev_stream os, svmdev::manipulator manipulator)
{
	__svmdev_ask(os, (ulong)manipulator >> 32, (int)(ulong)manipulator);
	return os;
}

/* It matches only the types that svmdev_put() takes, so a program can add its own. */
template <typename T>
inline auto operator<<(svmdev_stream os, T value)
	-> decltype(svmdev_put(os, value), svmdev_stream())
{
	svmdev_put(os, value);
	return os;
}

#endif

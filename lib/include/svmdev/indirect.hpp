/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* SVMDEV_BINDABLE_CLASS(), for <svmdev/indirect.h>, which includes this in C++ for OpenCL. */
#ifndef SVMDEV_INDIRECT_HPP
#define SVMDEV_INDIRECT_HPP

extern "C" void __svmdev_bind_function(ulong host, ulong device);
extern "C" void __svmdev_bind_vtable(ulong host, ulong device);

/* A copy that is made here has the device's vtable. It is never destroyed. */
template <typename T> void __svmdev_bind_class(ulong host)
{
	union holder {
		T copy;

		holder(T &object) : copy(object)
		{
		}
		~holder()
		{
		}
	} device(*(T *)host);

	__svmdev_bind_vtable(*(ulong *)host, *(ulong *)&device);
}

/* It makes the kernel svmdev_bind_NAME, which svmdev_bind() runs. @name is one identifier. */
#define SVMDEV_BINDABLE_CLASS(name)                  \
	kernel void svmdev_bind_##name(ulong object) \
	{                                            \
		__svmdev_bind_class<name>(object);   \
	}

#endif

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Sharing with OpenGL and EGL. No platform offers it, but loaders export these calls anyway. */
#include "opencl/absent.h"

cl_int clGetGLContextInfoKHR(const cl_context_properties *properties, cl_gl_context_info name,
			     size_t size, void *value, size_t *size_ret)
{
	return refuse(NULL, CL_INVALID_OPERATION, "no device shares with OpenGL");
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint bufobj,
			    cl_int *errcode_ret)
{
	return failure(refuse_absent(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT, "OpenGL objects"),
		       errcode_ret);
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
			     cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
	return failure(refuse_absent(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT, "OpenGL objects"),
		       errcode_ret);
}

cl_mem clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target,
			       cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
	return failure(refuse_absent(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT, "OpenGL objects"),
		       errcode_ret);
}

cl_mem clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target,
			       cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
	return failure(refuse_absent(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT, "OpenGL objects"),
		       errcode_ret);
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint renderbuffer,
				  cl_int *errcode_ret)
{
	return failure(refuse_absent(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT, "OpenGL objects"),
		       errcode_ret);
}

cl_event clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *errcode_ret)
{
	return failure(refuse_absent(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT, "OpenGL objects"),
		       errcode_ret);
}

cl_int clGetGLObjectInfo(cl_mem memobj, cl_gl_object_type *gl_object_type,
			 cl_GLuint *gl_object_name)
{
	return refuse_absent(memobj, OBJECT_BUFFER, CL_INVALID_GL_OBJECT, "OpenGL objects");
}

cl_int clGetGLTextureInfo(cl_mem memobj, cl_gl_texture_info name, size_t size, void *value,
			  size_t *size_ret)
{
	return refuse_absent(memobj, OBJECT_BUFFER, CL_INVALID_GL_OBJECT, "OpenGL objects");
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint num_objects,
				 const cl_mem *mem_objects, cl_uint count, const cl_event *waits,
				 cl_event *event)
{
	return refuse_absent(queue, OBJECT_QUEUE, CL_INVALID_CONTEXT, "OpenGL objects");
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint num_objects,
				 const cl_mem *mem_objects, cl_uint count, const cl_event *waits,
				 cl_event *event)
{
	return refuse_absent(queue, OBJECT_QUEUE, CL_INVALID_CONTEXT, "OpenGL objects");
}

cl_mem clCreateFromEGLImageKHR(cl_context context, CLeglDisplayKHR egldisplay,
			       CLeglImageKHR eglimage, cl_mem_flags flags,
			       const cl_egl_image_properties_khr *properties, cl_int *errcode_ret)
{
	return failure(refuse_absent(context, OBJECT_CONTEXT, CL_INVALID_OPERATION, "EGL objects"),
		       errcode_ret);
}

cl_event clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync, CLeglDisplayKHR display,
				     cl_int *errcode_ret)
{
	return failure(refuse_absent(context, OBJECT_CONTEXT, CL_INVALID_OPERATION, "EGL objects"),
		       errcode_ret);
}

cl_int clEnqueueAcquireEGLObjectsKHR(cl_command_queue queue, cl_uint num_objects,
				     const cl_mem *mem_objects, cl_uint count,
				     const cl_event *waits, cl_event *event)
{
	return refuse_absent(queue, OBJECT_QUEUE, CL_INVALID_OPERATION, "EGL objects");
}

cl_int clEnqueueReleaseEGLObjectsKHR(cl_command_queue queue, cl_uint num_objects,
				     const cl_mem *mem_objects, cl_uint count,
				     const cl_event *waits, cl_event *event)
{
	return refuse_absent(queue, OBJECT_QUEUE, CL_INVALID_OPERATION, "EGL objects");
}

/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The part of NVIDIA's driver API that we use. The GPU and the host share one address space, so a
 * device address is declared as a plain pointer.
 */
#ifndef SVMDEV_DEVICE_CUDA_DRIVER_H
#define SVMDEV_DEVICE_CUDA_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#define CU_LIBRARY "libcuda.so.1"

struct cu_context;
struct cu_event;
struct cu_function;
struct cu_module;
struct cu_stream;

/* Each is X(our name, value, NVIDIA's name), so that a test can compare them with its header. */
#define CU_CONSTANTS(X)                                                                      \
	X(CU_INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE)                                     \
	X(CU_OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY)                                     \
	X(CU_EXITING, 4, CUDA_ERROR_DEINITIALIZED)                                           \
	X(CU_NOT_FOUND, 500, CUDA_ERROR_NOT_FOUND)                                           \
	X(CU_NOT_READY, 600, CUDA_ERROR_NOT_READY)                                           \
	X(CU_TIMED_OUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT)                                      \
	X(CU_CLOCK_KHZ, 13, CU_DEVICE_ATTRIBUTE_CLOCK_RATE)                                  \
	X(CU_UNITS, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)                            \
	X(CU_BLOCK_DEPTH, 4, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)                            \
	X(CU_CACHE_SIZE, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)                              \
	X(CU_MAJOR, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)                        \
	X(CU_MINOR, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)                        \
	X(CU_HOST_ATOMICS, 86, CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED)             \
	X(CU_PAGEABLE, 88, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)                       \
	X(CU_HOST_POINTERS, 91, CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) \
	X(CU_SHARED_SIZE, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)         \
	X(CU_FUNCTION_THREADS, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                   \
	X(CU_FUNCTION_FRAME, 3, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)                          \
	X(CU_FUNCTION_SHARED_SIZE, 8, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)       \
	X(CU_STACK_SIZE, 0, CU_LIMIT_STACK_SIZE)                                             \
	X(CU_LOG, 5, CU_JIT_ERROR_LOG_BUFFER)                                                \
	X(CU_LOG_SIZE, 6, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)                                \
	X(CU_UNIFIED, 4, CU_MEMORYTYPE_UNIFIED)                                              \
	X(CU_PIN_PORTABLE, 1, CU_MEMHOSTREGISTER_PORTABLE)                                   \
	X(CU_PIN_MAPPED, 2, CU_MEMHOSTREGISTER_DEVICEMAP)                                    \
	X(CU_PIN_READ_ONLY, 8, CU_MEMHOSTREGISTER_READ_ONLY)                                 \
	X(CU_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING)

#define CU_ENUMERATOR(name, value, theirs) name = (value),

enum {
	CU_CONSTANTS(CU_ENUMERATOR)
};

struct cu_side {
	size_t x, y;
	int kind;
	const void *host;
	const void *address;
	void *array;
	size_t pitch;
};

struct cu_copy_2d {
	struct cu_side src, dst;
	size_t width, height;
};

/* Each is X(our name, symbol, parameters), and returns 0 or an error. */
#define CU_CALLS(X)                                                                                \
	X(init, cuInit, unsigned int flags)                                                        \
	X(version, cuDriverGetVersion, int *version)                                               \
	X(error_text, cuGetErrorString, int error, const char **text)                              \
	X(device, cuDeviceGet, int *device, int index)                                             \
	X(device_name, cuDeviceGetName, char *name, int size, int device)                          \
	X(device_memory, cuDeviceTotalMem_v2, size_t *size, int device)                            \
	X(device_attribute, cuDeviceGetAttribute, int *value, int attribute, int device)           \
	X(context_create, cuCtxCreate_v2, struct cu_context **context, unsigned int flags,         \
	  int device)                                                                              \
	X(context_push, cuCtxPushCurrent_v2, struct cu_context *context)                           \
	X(context_pop, cuCtxPopCurrent_v2, struct cu_context **context)                            \
	X(get_limit, cuCtxGetLimit, size_t *value, int limit)                                      \
	X(set_limit, cuCtxSetLimit, int limit, size_t value)                                       \
	X(alloc, cuMemAlloc_v2, void **memory, size_t size)                                        \
	X(free, cuMemFree_v2, void *memory)                                                        \
	X(host_alloc, cuMemHostAlloc, void **memory, size_t size, unsigned int flags)              \
	X(host_free, cuMemFreeHost, void *memory)                                                  \
	X(pin, cuMemHostRegister_v2, void *start, size_t size, unsigned int flags)                 \
	X(unpin, cuMemHostUnregister, void *start)                                                 \
	X(copy, cuMemcpyAsync, void *dst, const void *src, size_t size, struct cu_stream *stream)  \
	X(copy_2d, cuMemcpy2DAsync_v2, const struct cu_copy_2d *copy, struct cu_stream *stream)    \
	X(fill_8, cuMemsetD8Async, void *dst, uint8_t value, size_t count,                         \
	  struct cu_stream *stream)                                                                \
	X(fill_16, cuMemsetD16Async, void *dst, uint16_t value, size_t count,                      \
	  struct cu_stream *stream)                                                                \
	X(fill_32, cuMemsetD32Async, void *dst, uint32_t value, size_t count,                      \
	  struct cu_stream *stream)                                                                \
	X(module_load, cuModuleLoadDataEx, struct cu_module **module, const void *text,            \
	  unsigned int option_count, int *options, void **values)                                  \
	X(module_unload, cuModuleUnload, struct cu_module *module)                                 \
	X(function, cuModuleGetFunction, struct cu_function **function, struct cu_module *module,  \
	  const char *name)                                                                        \
	X(function_get, cuFuncGetAttribute, int *value, int attribute,                             \
	  struct cu_function *function)                                                            \
	X(function_set, cuFuncSetAttribute, struct cu_function *function, int attribute,           \
	  int value)                                                                               \
	X(launch, cuLaunchKernel, struct cu_function *function, unsigned int grid_x,               \
	  unsigned int grid_y, unsigned int grid_z, unsigned int block_x, unsigned int block_y,    \
	  unsigned int block_z, unsigned int shared_size, struct cu_stream *stream, void **params, \
	  void **extra)                                                                            \
	X(stream_create, cuStreamCreate, struct cu_stream **stream, unsigned int flags)            \
	X(stream_query, cuStreamQuery, struct cu_stream *stream)                                   \
	X(stream_write, cuStreamWriteValue64_v2, struct cu_stream *stream, void *address,          \
	  uint64_t value, unsigned int flags)                                                      \
	X(event_create, cuEventCreate, struct cu_event **event, unsigned int flags)                \
	X(event_destroy, cuEventDestroy_v2, struct cu_event *event)                                \
	X(event_record, cuEventRecord, struct cu_event *event, struct cu_stream *stream)           \
	X(event_wait, cuEventSynchronize, struct cu_event *event)                                  \
	X(event_interval, cuEventElapsedTime, float *ms, struct cu_event *start,                   \
	  struct cu_event *end)

#define CU_POINTER(name, symbol, ...) int (*(name))(__VA_ARGS__);

struct cu_calls {
	CU_CALLS(CU_POINTER)
};

#endif

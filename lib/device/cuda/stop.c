// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "binary/ptx.h"
#include "device/cuda/quiesce.h"
#include "device/cuda/stop.h"
#include "device/cuda/stream.h"

static struct stopper {
	struct cu_function *function;
	struct gpu_stream *stream;
} stoppers[DEVICES_MAX];

int stop_prepare(unsigned int gpu)
{
	static const char text[] = ".version 6.3\n.target " PTX_PROCESSOR "\n.address_size 64\n"
				   ".visible .entry stop() { trap; }\n";
	struct stopper *stopper = &stoppers[gpu];
	struct gpu_stream *stream;
	struct cu_module *module;
	int error;

	if (shared_load(stopper->stream))
		return 0;
	error = stream_get(gpu, &stream);
	if (error)
		return error;
	gpu_quiesce();
	if (!stopper->stream)
		error = cu.module_load(&module, text, 0, NULL, NULL) ?:
				cu.function(&stopper->function, module, "stop");
	if (error || stopper->stream)
		stream_put(stream);
	else
		shared_store(stopper->stream, stream);
	gpu_resume();
	return error;
}

void stop_all_kernels(unsigned int gpu)
{
	const struct stopper *stopper = &stoppers[gpu];

	gpu_enter(gpu);
	cu.launch(stopper->function, 1, 1, 1, 1, 1, 1, 0, stopper->stream->handle, NULL, NULL);
	gpu_leave();
}

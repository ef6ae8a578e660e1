// SPDX-License-Identifier: GPL-2.0 OR MIT
// A plain SYCL program for two devices in one context. It knows nothing of svmdev.
#include <cstdio>
#include <sycl/sycl.hpp>

constexpr int count = 4096;

int main(int argc, char **argv)
{
	std::vector<sycl::device> devices = sycl::device().get_platform().get_devices();

	if (devices.size() < 2)
		return 2;

	sycl::context context(devices);
	sycl::queue first(context, devices[0]), second(context, devices[1]);
	int *own[] = { sycl::malloc_device<int>(count, first),
		       sycl::malloc_device<int>(count, second) };
	int *total = sycl::malloc_shared<int>(1, first);
	// The mistake is to skip the copy, and use the first device's memory on the second.
	int *from = own[0], *to = own[argc < 2];
	sycl::buffer<int> doubled(count);

	*total = 0;
	sycl::event made = first.parallel_for(count, [=](sycl::id<1> i) { from[i] = i; });
	sycl::event copied = second.copy(from, own[1], count, made);

	second.submit([&](sycl::handler &handler) {
		sycl::accessor out(doubled, handler, sycl::write_only);

		handler.depends_on(copied);
		handler.parallel_for(count, [=](sycl::id<1> i) { out[i] = 2 * to[i]; });
	});
	for (sycl::queue &queue : { std::ref(first), std::ref(second) }) {
		queue.submit([&](sycl::handler &handler) {
			sycl::accessor in(doubled, handler, sycl::read_only);

			handler.parallel_for(count, [=](sycl::id<1> i) {
				sycl::atomic_ref<int, sycl::memory_order::relaxed,
						 sycl::memory_scope::system>(*total) += in[i];
			});
		});
	}
	first.wait();
	second.wait();
	std::printf("total %d on %zu devices\n", *total, context.get_devices().size());
	for (int *memory : { own[0], own[1], total })
		sycl::free(memory, context);
}

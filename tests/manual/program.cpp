// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The program that sycl.md compiles. */
#include <sycl/sycl.hpp>

int main(void)
{
	sycl::queue queue;
	int *number = sycl::malloc_shared<int>(1, queue);

	queue.single_task([=] { *number = 42; }).wait();
	return *number != 42;
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>
#include <sys/mman.h>

#include "device/cuda/pin.h"
#include "device/cuda/quiesce.h"
#include "device/cuda/ranges.h"

#define PIN_FLAGS (CU_PIN_MAPPED | CU_PIN_PORTABLE)

/*
 * Whole pages that the driver has pinned. A user is a range that overlaps them, and an owner is a
 * user that covers them all. Once a pin has no owner, the program may have mapped other pages at
 * its addresses, while the GPU still sees the old ones. So such a pin takes no new users.
 */
struct pin {
	struct range range;
	struct deferred unpin;
	size_t users;
	size_t owners;
	bool read_only;
	unsigned int gpu; /* the GPU whose context made it, though all can use it */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct range_table pins;

static struct pin *first_pin(const void *start, const void *end)
{
	return (struct pin *)ranges_first(&pins, start, end);
}

static char *page_of(const char *address)
{
	return (char *)((uintptr_t)address & -(uintptr_t)getpagesize());
}

static char *page_end(const char *address)
{
	return page_of(address + getpagesize() - 1);
}

static void release(struct deferred *work)
{
	struct pin *pin = container_of(work, struct pin, unpin);

	pthread_mutex_lock(&lock);
	cu.unpin(pin->range.start);
	ranges_remove(&pins, &pin->range);
	pthread_mutex_unlock(&lock);
	free(pin);
}

static bool owns(const struct pin *pin, const char *start, const char *end)
{
	return page_of(start) <= pin->range.start && pin->range.end <= page_end(end);
}

/* Ends a range's use of its pins, as far as @stop. */
static void drop_pins(const char *start, const char *end, const char *stop)
{
	struct pin *pin;

	for (const char *at = page_of(start); (pin = first_pin(at, stop)); at = pin->range.end) {
		pin->owners -= owns(pin, start, end);
		if (!--pin->users)
			defer(&pin->unpin, pin->gpu, release);
	}
}

static int create_pin(char *start, char *end)
{
	struct pin *pin = malloc(sizeof(*pin));
	int error;

	if (!pin)
		return CU_OUT_OF_MEMORY;
	*pin = (struct pin){ { start, end }, .users = 1, .owners = 1, .gpu = gpu_current() };
	if (!ranges_add(&pins, &pin->range)) {
		free(pin);
		return CU_OUT_OF_MEMORY;
	}
	error = cu.pin(start, end - start, PIN_FLAGS);
	/* Pages that the program cannot write to, such as a vtable's, must be pinned read-only. */
	pin->read_only =
		error == CU_INVALID_VALUE && madvise(start, end - start, MADV_POPULATE_WRITE);
	if (pin->read_only)
		error = cu.pin(start, end - start, PIN_FLAGS | CU_PIN_READ_ONLY);
	if (error) {
		ranges_remove(&pins, &pin->range);
		free(pin);
	}
	return error;
}

/*
 * A range's partial first and last pages get pins of their own. A neighbour may share such a page,
 * and should not keep the rest of the range pinned.
 */
static char *piece_end(char *at, const char *start, const char *end)
{
	if (at < start)
		return page_end(start);
	return at < page_of(end) ? page_of(end) : page_end(end);
}

static int take_pins(char *start, char *end)
{
	char *at = page_of(start);
	int error = 0;

	while (at < end && !error) {
		char *stop = piece_end(at, start, end);
		struct pin *pin = first_pin(at, stop);

		if (!pin || pin->range.start > at) {
			stop = pin ? pin->range.start : stop;
			error = create_pin(at, stop);
		} else if (pin->owners) {
			pin->users++;
			pin->owners += owns(pin, start, end);
			stop = pin->range.end;
		} else {
			error = pin->users ? PIN_HELD : PIN_STALE;
		}
		at = error ? at : stop;
	}
	if (error)
		drop_pins(start, end, at);
	return error;
}

int pin_try_add(void *start, size_t size)
{
	int error;

	gpu_enter(gpu_current());
	pthread_mutex_lock(&lock);
	error = gpu_lost() ?: take_pins(start, (char *)start + size);
	pthread_mutex_unlock(&lock);
	gpu_leave();
	return error;
}

int pin_add(void *start, size_t size)
{
	int error;

	while ((error = pin_try_add(start, size)) == PIN_STALE) {
		gpu_quiesce();
		gpu_resume();
	}
	return error;
}

/*
 * mmap() tends to return the hole that freed memory has left, where a stale pin may remain. So ask
 * for twice as much each time, until the request no longer fits there.
 */
void *pin_reserve_addresses(size_t size)
{
	for (size_t length = size;; length *= 2) {
		char *start = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		size_t kept;

		if (start == MAP_FAILED)
			return NULL;
		pthread_mutex_lock(&lock);
		kept = first_pin(start, start + size) ? 0 : size;
		pthread_mutex_unlock(&lock);
		if (kept < length)
			munmap(start + kept, length - kept);
		if (kept)
			return start;
	}
}

void pin_remove(void *start, size_t size)
{
	pthread_mutex_lock(&lock);
	drop_pins(start, (char *)start + size, (char *)start + size);
	pthread_mutex_unlock(&lock);
}

bool pin_holds(const void *start, size_t size)
{
	const char *end = (const char *)start + size;
	const struct pin *pin;
	bool holds;

	pthread_mutex_lock(&lock);
	pin = first_pin(start, end);
	holds = pin && range_holds(&pin->range, start, end) && pin->owners && !pin->read_only;
	pthread_mutex_unlock(&lock);
	return holds;
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Catches the host's accesses to coarse-grained memory that it has not mapped.
 *
 * The handler of SIGSEGV may have interrupted anything, so it takes no lock and allocates nothing.
 * It hands the fault to a thread of ours, which opens the memory and makes the report.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arch/signal.h"
#include "base/signal.h"
#include "base/thread.h"
#include "checker/checker.h"

/* The faulting thread may hold a lock that the delivery needs, so it waits no longer than this. */
#define DELIVERY_WAIT_NS (2UL * NSEC_PER_SEC)

static struct sigaction earlier;

static uint64_t page_start(uint64_t address)
{
	return address & -(uint64_t)getpagesize();
}

static uint64_t page_end(uint64_t end)
{
	return page_start(end + getpagesize() - 1);
}

/* Returns the protection of @page, and lowers @end to where that may change. */
static int protection_at(const struct region *region, uint64_t page, uint64_t *end)
{
	int protection = PROT_NONE;

	for (struct check_mapping *m = region->shared.mappings; m; m = m->next) {
		uint64_t first = page_start(m->start), last = page_end(m->start + m->size);

		if (!((struct mapping *)m)->open || last <= page)
			continue;
		*end = MIN(*end, first > page ? first : last);
		if (first <= page)
			protection |= m->writable ? PROT_READ | PROT_WRITE : PROT_READ;
	}
	return protection;
}

/* Past the limit on a process's mappings, opening a whole slab joins them up again. */
static void protect(const struct region *region, uint64_t start, uint64_t end, int protection)
{
	if (mprotect((void *)start, end - start, protection) && protection != PROT_NONE)
		mprotect((void *)region->slab->start,
			 MAX(slot_size(region), 1UL << CHECK_SLAB_BITS), PROT_READ | PROT_WRITE);
}

void host_protect(struct region *region, uint64_t start, uint64_t size)
{
	if (!region->shared.object.shift)
		return;
	if (region->exposed) {
		start = (uintptr_t)region->slot;
		size = slot_size(region);
		region->exposed = false;
	}
	for (uint64_t page = page_start(start), end; page < page_end(start + size); page = end) {
		int protection;

		end = page_end(start + size);
		protection = protection_at(region, page, &end);
		protect(region, page, end, protection);
	}
}

struct touch {
	uint64_t address;
	bool writes;
	struct region region;
	bool has_mapping; /* around the address, though it did not allow this */
	struct mapping mapping;
	struct check_stack stack;
};

/* Starts the report, and returns its fix. */
static const char *begin_report(struct report *report, const struct touch *touch)
{
	const char *verb = touch->writes ? "writes" : "reads", *noun = region_noun(&touch->region);
	const struct check_object *object = &touch->region.shared.object;

	if (touch->region.freed_after != CHECK_LIVE) {
		report_error(report, "use-after-free", "the host %s %s that was freed", verb, noun);
		return "free it only after its last use";
	}
	if (touch->address - object->start >= object->size) {
		report_error(report, "out-of-bounds", "the host %s outside %s", verb, noun);
		return "check the index against the size, or allocate more";
	}
	if (touch->region.shared.class == MEMORY_USM_DEVICE) {
		report_error(report, "not-mapped", "the host %s device USM", verb);
		return "copy it with clEnqueueMemcpyINTEL(), or allocate shared USM";
	}
	if (touch->has_mapping && touch->mapping.open) {
		report_error(report, "read-only",
			     "the host writes SVM that it mapped only to read");
		return "map it with CL_MAP_WRITE";
	}
	report_error(report, "not-mapped", "the host %s coarse-grained SVM %s", verb,
		     touch->has_mapping ? "before its map has ended" : "that is not mapped");
	if (touch->has_mapping)
		return "make the map blocking, or wait for its event";
	return "put the access between clEnqueueSVMMap() and clEnqueueSVMUnmap()";
}

struct delivery {
	struct report report;
	const char *fix;
	uint64_t owner;
};

/* Reports that are made and not yet delivered. */
static uint32_t deliveries;
static pthread_mutex_t delivery_lock;

static void *deliver(void *data)
{
	struct delivery *delivery = data;
	struct context *context = check_find_context(delivery->owner);

	pthread_mutex_lock(&delivery_lock);
	free(report_send(&delivery->report, context, NULL, delivery->fix));
	pthread_mutex_unlock(&delivery_lock);
	if (context)
		object_release(&context->object);
	free(delivery);
	__atomic_fetch_sub(&deliveries, 1, __ATOMIC_SEQ_CST);
	futex_wake(&deliveries);
	return NULL;
}

/* A delivery may block, and the next fault must not wait for that. So each has a thread. */
static void report_touch(const struct touch *touch)
{
	struct delivery *delivery = malloc(sizeof(*delivery));
	struct report *report;
	pthread_t thread;

	if (!delivery)
		return;
	report = &delivery->report;
	delivery->owner = touch->region.shared.owner;
	delivery->fix = begin_report(report, touch);
	report_access(report, touch->writes ? "write" : "read", touch->address, 0,
		      &touch->region.shared.object);
	report_stack(report, "source", &touch->stack);
	report_region(report, &touch->region);
	report_history(report, &touch->region);
	if (touch->has_mapping)
		report_stack(report, "mapped", &touch->mapping.made);
	__atomic_fetch_add(&deliveries, 1, __ATOMIC_SEQ_CST);
	if (thread_start(&thread, NULL, deliver, delivery))
		deliver(delivery);
	else
		pthread_detach(thread);
}

/* Returns false if another thread has opened the page meanwhile. */
static bool let_through(struct region *region, struct touch *touch)
{
	uint64_t end = UINT64_MAX;

	if (region->exposed || protection_at(region, page_start(touch->address), &end) &
				       (touch->writes ? PROT_WRITE : PROT_READ))
		return false;
	for (struct check_mapping *m = region->shared.mappings; m; m = m->next) {
		if (touch->address - m->start < m->size && !((struct mapping *)m)->closing) {
			touch->has_mapping = true;
			touch->mapping = *(struct mapping *)m;
		}
	}
	touch->region = *region;
	region->exposed = true;
	protect(region, (uintptr_t)region->slot, (uintptr_t)region->slot + slot_size(region),
		PROT_READ | PROT_WRITE);
	return true;
}

enum mailbox_state {
	MAILBOX_FREE,
	MAILBOX_TAKEN,
	MAILBOX_FULL
};

/* Carries one fault at a time from the handler to the thread, which frees it when it has done. */
static struct {
	uint32_t state;
	struct touch touch;
} mailbox;

static void set_mailbox(enum mailbox_state state)
{
	shared_store(mailbox.state, state);
	futex_wake(&mailbox.state);
}

static void *serve_faults(void *unused)
{
	struct touch *touch = &mailbox.touch;

	pthread_setname_np(pthread_self(), "svmdev-checker");
	for (;;) {
		uint32_t state = shared_load(mailbox.state);
		bool is_news;

		if (state != MAILBOX_FULL) {
			futex_sleep(&mailbox.state, state, NULL);
			continue;
		}
		pthread_mutex_lock(&check_lock);
		is_news = let_through(region_at(touch->address), touch);
		pthread_mutex_unlock(&check_lock);
		if (is_news)
			report_touch(touch);
		set_mailbox(MAILBOX_FREE);
	}
	return NULL;
}

static void hand_over(const void *address, const ucontext_t *interrupted)
{
	struct touch *touch = &mailbox.touch;
	uint32_t state = MAILBOX_FREE;

	while (!__atomic_compare_exchange_n(&mailbox.state, &state, MAILBOX_TAKEN, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
		futex_sleep(&mailbox.state, state, NULL);
		state = MAILBOX_FREE;
	}
	touch->address = (uintptr_t)address;
	touch->writes = signal_fault_was_write(interrupted);
	touch->has_mapping = false;
	stack_capture_interrupted(&touch->stack, signal_address(interrupted));
	set_mailbox(MAILBOX_FULL);
	while (shared_load(mailbox.state) == MAILBOX_FULL)
		futex_sleep(&mailbox.state, MAILBOX_FULL, NULL);
}

static void await_deliveries(void)
{
	uint64_t deadline = monotonic_ns() + DELIVERY_WAIT_NS, now;
	uint32_t count;

	while ((count = shared_load(deliveries)) && (now = monotonic_ns()) < deadline) {
		const struct timespec timeout = timespec_of(deadline - now);

		futex_sleep(&deliveries, count, &timeout);
	}
}

static void catch_fault(int signal, siginfo_t *info, void *interrupted)
{
	const struct region *region =
		info->si_code == SEGV_ACCERR ? region_at((uintptr_t)info->si_addr) : NULL;
	int saved_errno = errno;
	sigset_t mask;

	if (!region || !region->shared.object.shift) {
		signal_pass_on(&earlier, signal, info, interrupted);
		return;
	}
	/* A handler of the program's might fault too, and wait for the mailbox that we hold. */
	thread_block_signals(&mask);
	hand_over(info->si_addr, interrupted);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	await_deliveries();
	errno = saved_errno;
}

bool host_watch(void)
{
	static const struct sigaction action = {
		.sa_sigaction = catch_fault,
		.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK,
	};
	static pid_t served; /* a child of fork() inherits the handler, but not the thread */
	pthread_t thread;

	if (served == getpid())
		return true;
	mailbox.state = MAILBOX_FREE;
	deliveries = 0;
	pthread_mutex_init(&delivery_lock, NULL);
	if (thread_start(&thread, NULL, serve_faults, NULL))
		return false;
	pthread_detach(thread);
	if (!served)
		sigaction(SIGSEGV, &action, &earlier);
	served = getpid();
	return true;
}

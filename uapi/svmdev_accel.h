/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
#ifndef _UAPI_SVMDEV_ACCEL_H_
#define _UAPI_SVMDEV_ACCEL_H_

#include <drm.h>

#if defined(__cplusplus)
extern "C" {
#endif

/**
 * DOC: Overview
 *
 * Each open of /dev/accel/accelN holds at most one context. A context joins two processes: the
 * client, which initialised it, and a worker, which acts as its device. The worker's own code and
 * data lie in the aperture, a range of addresses that the client has reserved. Below and above the
 * aperture the worker maps two windows, in which the driver mirrors the client's memory.
 *
 * Work passes through shared memory, which has two rings. The command ring carries commands, in a
 * format that client and worker agree on; the driver never reads it. The stream ring carries the
 * text that compute kernels print. The driver reads the stream ring and &struct drm_svmdev_control,
 * and trusts neither.
 *
 * A context has from 1 to DRM_SVMDEV_QUEUES_MAX queues, numbered from 0. Each runs its commands in
 * order and has its own sequence numbers. A call that names a queue which the context does not have
 * fails with EINVAL.
 */

/**
 * DOC: Growth rules
 *
 * - Structures grow at their end only, and zero in a new field means the old behaviour.
 * - Padding and unknown flags must be zero, or the call fails with EINVAL.
 * - A reader skips events and stream records of a type that it does not know.
 * - Each addition raises the driver's minor version.
 */

#define DRM_SVMDEV_CONTEXT_INIT	 0x00
#define DRM_SVMDEV_WORKER_CREATE 0x01
#define DRM_SVMDEV_DOORBELL	 0x02
#define DRM_SVMDEV_WAIT		 0x03
#define DRM_SVMDEV_NOTIFY	 0x04
#define DRM_SVMDEV_RESET	 0x05
#define DRM_SVMDEV_COUNTERS	 0x06
#define DRM_SVMDEV_SNAPSHOT	 0x07
/* Since version 1.1. */
#define DRM_SVMDEV_VRAM_INFO 0x08
#define DRM_SVMDEV_MIGRATE   0x09
#define DRM_SVMDEV_ADVISE    0x0a
#define DRM_SVMDEV_LOCATE    0x0b
#define DRM_SVMDEV_LOG	     0x0c
/* Since version 1.4. */
#define DRM_SVMDEV_ADDRESS_INFO 0x0d

/* These numbers are served on a worker's descriptor only. */
#define DRM_SVMDEV_WORKER_ATTACH 0x40
#define DRM_SVMDEV_WORKER_SLEEP	 0x41
#define DRM_SVMDEV_WORKER_SIGNAL 0x42
#define DRM_SVMDEV_WORKER_FAULT	 0x43
/* Since version 1.2. */
#define DRM_SVMDEV_WORKER_ABORT 0x44

/*
 * The low window runs from DRM_SVMDEV_WINDOW_START to the aperture, the high one from the aperture
 * to &drm_svmdev_address_info.window_end. The worker maps each from its descriptor, shared,
 * readable and writable, with these exact bounds and with its start address as the offset.
 */
#define DRM_SVMDEV_WINDOW_START 0x10000ULL
/* This holds on x86-64 only. DRM_IOCTL_SVMDEV_ADDRESS_INFO returns the end on any architecture. */
#define DRM_SVMDEV_WINDOW_END 0x7ffffffff000ULL

/*
 * The shared memory is mapped whole, at this offset, from either descriptor. The worker maps it
 * inside the aperture, once it has attached. It holds, in this order:
 *
 * - a struct drm_svmdev_control for each queue, DRM_SVMDEV_CONTROL_STRIDE bytes apart, and padding
 *   up to a multiple of DRM_SVMDEV_CONTROL_SIZE;
 * - the stream ring;
 * - the command ring. Each of its pages is allocated when it is first touched, and is charged to
 *   the cgroup of the process that touches it.
 */
#define DRM_SVMDEV_SHARED_OFFSET 0
#define DRM_SVMDEV_CONTROL_SIZE	 4096
#define DRM_SVMDEV_RING_SIZE_MAX (1U << 20)
/* Since version 1.2. */
#define DRM_SVMDEV_CONTROL_STRIDE 512
#define DRM_SVMDEV_QUEUES_MAX	  32

/*
 * How many contexts a device can have at a time, and how many of those one user can. CONTEXT_INIT
 * fails past them with ENOSPC and EDQUOT respectively. A context counts until its own descriptors
 * and its workers' are all closed.
 */
#define DRM_SVMDEV_CONTEXTS_MAX	     1024
#define DRM_SVMDEV_USER_CONTEXTS_MAX 256

/* How many events a context can have requested and not yet read. A worker counts as one request. */
#define DRM_SVMDEV_EVENTS_MAX 1024

/* The size of a compute kernel's name. A name that fills it is cut, and has no terminator. */
#define DRM_SVMDEV_NAME_SIZE 64

/**
 * struct drm_svmdev_control - The state of one queue, at the start of the shared memory.
 *
 * @writer_asleep, @reader_asleep, @stream_head, @stream_tail and @requests belong to the whole
 * context, and count only in the structure of queue 0. Fields with different writers lie in
 * different cache lines.
 *
 * The three asleep flags let client and worker skip system calls while the other is awake. The
 * driver does not read them. A side that is about to sleep sets its flag, issues a full barrier and
 * looks for work again. A side that makes work publishes it, issues a full barrier and then reads
 * the other's flag. A client must not clear the flag of a worker that has already seen the
 * counter's current value, because the doorbell would not wake that worker.
 */
struct drm_svmdev_control {
	/** @submitted: The last command's sequence number, from 1. The client writes it. */
	__u64 submitted;
	/** @pad0: Reserved. */
	__u64 pad0[7];

	/** @completed: Every command up to this one has ended. The worker writes it. */
	__u64 completed;
	/** @pad1: Reserved. */
	__u64 pad1[7];

	/**
	 * @signal_at: The worker calls DRM_IOCTL_SVMDEV_WORKER_SIGNAL once @completed reaches this.
	 * The driver writes it: the lowest number that anyone waits for, or all ones. It is 0
	 * while launches are traced.
	 */
	__u64 signal_at;
	/** @worker_asleep: Set by the worker. The client clears it and rings the doorbell. */
	__u32 worker_asleep;
	/** @writer_asleep: The same, for a worker that waits for @stream_tail to move. */
	__u32 writer_asleep;
	/** @reader_asleep: Set by the client. The worker clears it and signals new records. */
	__u32 reader_asleep;
	/** @pad2: Reserved. */
	__u32 pad2[11];

	/** @stream_head: Bytes of whole records ever written. The worker writes it. */
	__u64 stream_head;
	/** @pad3: Reserved. */
	__u64 pad3[7];

	/**
	 * @stream_tail: Bytes ever consumed. The client writes it, after the driver has logged
	 * them: see DRM_SVMDEV_DOORBELL_LOG.
	 */
	__u64 stream_tail;
	/** @pad4: Reserved. */
	__u64 pad4[7];

	/** @running: The name of the command that started last. The worker writes it. */
	char running[DRM_SVMDEV_NAME_SIZE];

	/**
	 * @requests: The client raises it, and rings queue 0's doorbell, to tell the worker of
	 * something that is not a command. Since version 1.2.
	 */
	__u64 requests;
};

/**
 * enum drm_svmdev_record_type - What a record in the stream ring holds.
 * @DRM_SVMDEV_RECORD_NAME: The name of the kernel that wrote the records which follow.
 * @DRM_SVMDEV_RECORD_TEXT: One statement of output.
 */
enum drm_svmdev_record_type {
	DRM_SVMDEV_RECORD_NAME = 1,
	DRM_SVMDEV_RECORD_TEXT = 2,
};

/* The statement passed its limit and was cut. */
#define DRM_SVMDEV_RECORD_CUT (1 << 0)

#define DRM_SVMDEV_RECORD_ALIGN	     8
#define DRM_SVMDEV_RECORD_LENGTH_MAX 8192

/**
 * struct drm_svmdev_record - The header of a record in the stream ring.
 *
 * The payload follows, padded to DRM_SVMDEV_RECORD_ALIGN. It may wrap around the ring's end.
 */
struct drm_svmdev_record {
	/** @length: The payload's bytes, at most DRM_SVMDEV_RECORD_LENGTH_MAX. */
	__u16 length;
	/** @type: An &enum drm_svmdev_record_type. */
	__u8 type;
	/** @flags: DRM_SVMDEV_RECORD_CUT or 0. */
	__u8 flags;
	/** @stream: The client's number for the stream; 0 for printf. */
	__u32 stream;
};

/**
 * struct drm_svmdev_address_info - Returns how the device addresses memory.
 *
 * It needs no context. Since version 1.4.
 */
struct drm_svmdev_address_info {
	/**
	 * @window_end: The end of the high window. Linux maps nothing above it unless a program
	 * asks for such an address, and the device cannot reach that memory.
	 */
	__u64 window_end;
	/** @page_size: The bytes of a page, in every call that counts or aligns to pages. */
	__u32 page_size;
	/** @address_bits: The bits of an address that the device translates. */
	__u32 address_bits;
};

/**
 * struct drm_svmdev_context_init - Makes the calling process this file's client.
 *
 * It fails with EEXIST if the file has a context, and with EBUSY in a worker.
 *
 * Before this call, mmap, read and the other client ioctls fail with ENXIO. After it, they fail
 * with EPERM in any address space but the client's. ADDRESS_INFO and VRAM_INFO are the exceptions,
 * and always work.
 *
 * The context ends when the client exits or execs, or closes a descriptor of this file while it has
 * no mapping of the shared memory. Calls then fail with ENODEV, as does a read once no event is
 * left, and poll reports POLLHUP.
 */
struct drm_svmdev_context_init {
	/** @aperture_start: Page-aligned, and strictly between the windows' outer bounds. */
	__u64 aperture_start;
	/** @aperture_size: A multiple of the page size. */
	__u64 aperture_size;
	/** @stream_size: A power of two from 16 KiB to DRM_SVMDEV_RING_SIZE_MAX. */
	__u32 stream_size;
	/** @command_size: Whole pages, at most DRM_SVMDEV_RING_SIZE_MAX for each queue. */
	__u32 command_size;
	/** @flags: Must be zero. */
	__u32 flags;
	/**
	 * @extra_queues: How many queues the context has besides queue 0; less than
	 * DRM_SVMDEV_QUEUES_MAX. Since version 1.2.
	 */
	__u32 extra_queues;
};

/**
 * struct drm_svmdev_worker_create - Makes the descriptor for a new worker.
 *
 * Fails with EBUSY until the last worker is lost. Each descriptor leads to exactly one
 * DRM_SVMDEV_EVENT_WORKER_LOST, even if it is closed without an attach.
 *
 * The descriptor serves one address space: the first that uses it, which must not be the client's
 * and must have the client's effective user. Others get EPERM. A lost worker gets EPIPE.
 */
struct drm_svmdev_worker_create {
	/** @flags: Must be zero. */
	__u32 flags;
	/** @fd: Returns the descriptor, which is close-on-exec and serves one attach. */
	__s32 fd;
};

/*
 * Wake the worker's threads that sleep on a counter of this queue, if that counter has changed.
 * Also finish the queue's waits and events, in case the client has itself raised
 * &drm_svmdev_control.completed after losing a worker.
 */
#define DRM_SVMDEV_DOORBELL_WAKE (1 << 0)
/* Copy the stream ring's new records to the stream log before returning. */
#define DRM_SVMDEV_DOORBELL_LOG (1 << 1)

/**
 * struct drm_svmdev_doorbell - Tells the device that the shared memory has changed.
 */
struct drm_svmdev_doorbell {
	/** @flags: DRM_SVMDEV_DOORBELL_WAKE, DRM_SVMDEV_DOORBELL_LOG or both. */
	__u32 flags;
	/** @queue: The queue to wake. Since version 1.2. */
	__u32 queue;
};

/**
 * struct drm_svmdev_wait - Sleeps until a command has ended.
 *
 * Fails with ETIME at the deadline, and with EPIPE if the context has no worker or loses it.
 */
struct drm_svmdev_wait {
	/** @seqno: Wait until &drm_svmdev_control.completed reaches this. */
	__u64 seqno;
	/** @deadline_ns: An absolute CLOCK_MONOTONIC time; the largest value for none. */
	__s64 deadline_ns;
	/** @flags: Must be zero. */
	__u32 flags;
	/** @queue: The queue that @seqno belongs to. Since version 1.2. */
	__u32 queue;
};

/**
 * struct drm_svmdev_notify - Asks for a DRM_SVMDEV_EVENT_COMPLETE.
 *
 * A request outlives a lost worker. If the client then raises &drm_svmdev_control.completed itself,
 * the event comes with the queue's next DRM_SVMDEV_DOORBELL_WAKE or the next worker. It fails with
 * ENOMEM past DRM_SVMDEV_EVENTS_MAX, which all queues share. The event does not name the queue, so
 * use @user_data to tell queues apart.
 */
struct drm_svmdev_notify {
	/** @seqno: Send the event once &drm_svmdev_control.completed reaches this. */
	__u64 seqno;
	/** @user_data: Returned in the event. */
	__u64 user_data;
	/** @flags: Must be zero. */
	__u32 flags;
	/** @queue: The queue that @seqno belongs to. Since version 1.2. */
	__u32 queue;
};

/**
 * enum drm_svmdev_loss - Why a worker was lost.
 * @DRM_SVMDEV_LOSS_EXITED: It ended, or something else killed it.
 * @DRM_SVMDEV_LOSS_CLOSED: The client has no more use for it. This is not logged.
 * @DRM_SVMDEV_LOSS_TIMEOUT: The client found that a command ran for too long.
 * @DRM_SVMDEV_LOSS_FORCED: A reset was forced through debugfs.
 * @DRM_SVMDEV_LOSS_UNPLUGGED: The device was unbound. Calls now fail with ENODEV.
 * @DRM_SVMDEV_LOSS_UNMAPPED: It touched an address where the client has no mapping.
 * @DRM_SVMDEV_LOSS_READ_ONLY: It wrote to read-only memory.
 * @DRM_SVMDEV_LOSS_NO_ACCESS: It touched memory that the client may not read.
 * @DRM_SVMDEV_LOSS_UNSHAREABLE: It touched a kind of mapping that cannot be mirrored.
 * @DRM_SVMDEV_LOSS_NO_PAGE: The mapping had no page to give, as past the end of a file.
 * @DRM_SVMDEV_LOSS_STACK_OVERFLOW: It ran out of stack.
 * @DRM_SVMDEV_LOSS_BAD_ADDRESS: It used a misaligned or non-canonical address.
 * @DRM_SVMDEV_LOSS_TRAP: It met an illegal instruction or an arithmetic trap.
 * @DRM_SVMDEV_LOSS_SYSCALL: It made a system call that its sandbox forbids.
 */
enum drm_svmdev_loss {
	DRM_SVMDEV_LOSS_EXITED = 1,
	DRM_SVMDEV_LOSS_CLOSED = 2,
	DRM_SVMDEV_LOSS_TIMEOUT = 3,
	DRM_SVMDEV_LOSS_FORCED = 4,
	DRM_SVMDEV_LOSS_UNPLUGGED = 5,
	DRM_SVMDEV_LOSS_UNMAPPED = 6,
	DRM_SVMDEV_LOSS_READ_ONLY = 7,
	DRM_SVMDEV_LOSS_NO_ACCESS = 8,
	DRM_SVMDEV_LOSS_UNSHAREABLE = 9,
	DRM_SVMDEV_LOSS_NO_PAGE = 10,
	DRM_SVMDEV_LOSS_STACK_OVERFLOW = 11,
	DRM_SVMDEV_LOSS_BAD_ADDRESS = 12,
	DRM_SVMDEV_LOSS_TRAP = 13,
	DRM_SVMDEV_LOSS_SYSCALL = 14,
};

/**
 * struct drm_svmdev_reset - Kills the worker, if there is one.
 */
struct drm_svmdev_reset {
	/** @reason: DRM_SVMDEV_LOSS_CLOSED or DRM_SVMDEV_LOSS_TIMEOUT. */
	__u32 reason;
	/** @pad: Must be zero. */
	__u32 pad;
};

/**
 * struct drm_svmdev_counters - Returns the context's totals, over all its workers.
 */
struct drm_svmdev_counters {
	/** @faults: Page faults that the device took. */
	__u64 faults;
	/** @pages_mapped: Entries written to the device's page table. */
	__u64 pages_mapped;
	/** @invalidations: Changes to the client's memory that removed entries. */
	__u64 invalidations;
	/** @doorbells: Calls of DRM_IOCTL_SVMDEV_DOORBELL. */
	__u64 doorbells;
	/** @resets: Workers lost. */
	__u64 resets;
	/** @pages_to_vram: Pages moved to device memory. Since version 1.1, as are the rest. */
	__u64 pages_to_vram;
	/** @pages_to_ram: Those of @pages_to_vram that were moved back, for any cause. */
	__u64 pages_to_ram;
	/** @pages_evicted: Those of @pages_to_ram that were moved to make room. */
	__u64 pages_evicted;
	/** @cpu_faults: Faults of the CPU on the context's pages in device memory. */
	__u64 cpu_faults;
	/** @bounces: Times that a 2 MiB block was found to thrash, and was left where it was. */
	__u64 bounces;
	/** @pages_from_peers: Those of @pages_to_vram that a peer had. Since version 1.3. */
	__u64 pages_from_peers;
	/** @pages_to_peers: Those of @pages_to_vram that a peer has taken. Since version 1.3. */
	__u64 pages_to_peers;
};

/* What the device can do with a page without taking a fault. */
#define DRM_SVMDEV_PAGE_READ  (1 << 0)
#define DRM_SVMDEV_PAGE_WRITE (1 << 1)

#define DRM_SVMDEV_SNAPSHOT_PAGES_MAX 4096

/**
 * struct drm_svmdev_snapshot - Reads the device's page table, and changes nothing.
 */
struct drm_svmdev_snapshot {
	/** @start: The first page's address. */
	__u64 start;
	/** @states: Points to @count bytes, which receive each page's DRM_SVMDEV_PAGE_* flags. */
	__u64 states;
	/** @count: The number of pages, from 1 to DRM_SVMDEV_SNAPSHOT_PAGES_MAX. */
	__u32 count;
	/** @flags: Must be zero. */
	__u32 flags;
};

/**
 * struct drm_svmdev_log - Adds a report of the client's own checks to the stream log.
 *
 * The stream log is in debugfs. The driver first logs the stream ring's new records, so the report
 * comes after them. Since version 1.1.
 */
struct drm_svmdev_log {
	/** @text: Points to the report, which needs no terminator. */
	__u64 text;
	/** @length: Its bytes, at most DRM_SVMDEV_RECORD_LENGTH_MAX. */
	__u32 length;
	/** @flags: DRM_SVMDEV_RECORD_CUT or 0. */
	__u32 flags;
	/** @kernel: The name of the kernel that it is about. It may be empty. */
	char kernel[DRM_SVMDEV_NAME_SIZE];
};

/**
 * DOC: Device memory
 *
 * Private anonymous pages can move to the device's own memory, VRAM, and keep their addresses. Any
 * access by the CPU brings them back. Where a page is never changes a result, so each request to
 * move one is a hint: a page that cannot move stays, as all do if the device has no VRAM.
 *
 * A range is given in bytes, and stands for every page that it touches. A call fails with EINVAL if
 * the range ends above the high window, and with EFAULT if a part of it is not mapped.
 *
 * Each node is a device with VRAM of its own, and the devices are each other's peers. A device uses
 * a page in a peer's VRAM where it is, unless its own context has advice that moves the page. Pages
 * move between peers with no trip through RAM. In a request or an advice, VRAM is that of the
 * device whose descriptor is used, so nobody can fill a device that they may not open.
 */

/* Devices are numbered from 0 to less than this. Since version 1.3. */
#define DRM_SVMDEV_DEVICES_MAX 8

/**
 * struct drm_svmdev_vram_info - Returns the state of device memory. It needs no context.
 */
struct drm_svmdev_vram_info {
	/** @size: In bytes; 0 if the device has none. */
	__u64 size;
	/** @used: The bytes that all clients use. */
	__u64 used;
	/** @device: The device's number, which an unbind does not change. Since version 1.3. */
	__u32 device;
	/** @pad: Returns zero. */
	__u32 pad;
};

/**
 * enum drm_svmdev_place - Where a page can be.
 * @DRM_SVMDEV_PLACE_RAM: In system memory.
 * @DRM_SVMDEV_PLACE_VRAM: In this device's memory.
 */
enum drm_svmdev_place {
	DRM_SVMDEV_PLACE_RAM = 0,
	DRM_SVMDEV_PLACE_VRAM = 1,
};

/**
 * struct drm_svmdev_migrate - Moves a range, and returns when that is done.
 *
 * To make room in VRAM it evicts other pages, but none that this context has in this range. It
 * fails with ENOMEM if RAM is short, having perhaps moved a part. No page is lost.
 */
struct drm_svmdev_migrate {
	/** @start: The range's address. */
	__u64 start;
	/** @size: Its bytes. */
	__u64 size;
	/** @place: An &enum drm_svmdev_place. */
	__u32 place;
	/** @flags: Must be zero. */
	__u32 flags;
};

/**
 * enum drm_svmdev_advice - When the pages of a range move.
 * @DRM_SVMDEV_ADVICE_NONE: They go to VRAM through DRM_IOCTL_SVMDEV_MIGRATE only.
 * @DRM_SVMDEV_ADVICE_RAM: They go to RAM now, and this context moves none of them to VRAM.
 * @DRM_SVMDEV_ADVICE_VRAM: They go to VRAM now, and again when the device touches them. A fault of
 *			    the CPU takes back its own page and no other.
 * @DRM_SVMDEV_ADVICE_ON_FAULT: They go to VRAM when the device touches them.
 */
enum drm_svmdev_advice {
	DRM_SVMDEV_ADVICE_NONE = 0,
	DRM_SVMDEV_ADVICE_RAM = 1,
	DRM_SVMDEV_ADVICE_VRAM = 2,
	DRM_SVMDEV_ADVICE_ON_FAULT = 3,
};

/* How many separate ranges a context can have advice for. Past that, ADVISE fails with ENOSPC. */
#define DRM_SVMDEV_ADVICE_RANGES_MAX 65536

/**
 * struct drm_svmdev_advise - Sets the advice for a range, until it is unmapped or remapped.
 *
 * Like a migration, it fails with ENOMEM if RAM is short. The advice may then have been set, and a
 * part of the range moved.
 */
struct drm_svmdev_advise {
	/** @start: The range's address. */
	__u64 start;
	/** @size: Its bytes. */
	__u64 size;
	/** @advice: An &enum drm_svmdev_advice. */
	__u32 advice;
	/** @flags: Must be zero. */
	__u32 flags;
};

/**
 * struct drm_svmdev_locate - Tells how much of a range is in VRAM, and changes nothing.
 */
struct drm_svmdev_locate {
	/** @start: The range's address. */
	__u64 start;
	/** @size: Its bytes. */
	__u64 size;
	/** @in_vram: Returns how many of its readable pages are in this device's memory. */
	__u64 in_vram;
	/** @flags: Must be zero. */
	__u32 flags;
	/** @pad: Must be zero. */
	__u32 pad;
	/** @devices: Returns a mask, with bit N set if device N has any. Since version 1.3. */
	__u64 devices;
};

/**
 * struct drm_svmdev_worker_attach - Makes the calling process the worker.
 *
 * It must have mapped both windows (EINVAL), and must be no client and no other worker (EBUSY). It
 * must not be dumpable, nor traced unless the client is dumpable (EACCES). The other worker ioctls,
 * and mapping the shared memory, fail with ENXIO before it. From now on the driver kills the
 * process when the client goes, or if it unmaps a window.
 *
 * Since version 1.3, a debugger can read and write through the windows, but only while the client
 * is dumpable and the worker has made itself so again.
 */
struct drm_svmdev_worker_attach {
	/** @flags: Must be zero. */
	__u32 flags;
	/** @pad: Must be zero. */
	__u32 pad;
};

/**
 * enum drm_svmdev_counter - A field of &struct drm_svmdev_control that a worker can sleep on.
 * @DRM_SVMDEV_COUNTER_SUBMITTED: &drm_svmdev_control.submitted.
 * @DRM_SVMDEV_COUNTER_STREAM_TAIL: &drm_svmdev_control.stream_tail.
 * @DRM_SVMDEV_COUNTER_REQUESTS: &drm_svmdev_control.requests. Since version 1.2.
 */
enum drm_svmdev_counter {
	DRM_SVMDEV_COUNTER_SUBMITTED = 0,
	DRM_SVMDEV_COUNTER_STREAM_TAIL = 1,
	DRM_SVMDEV_COUNTER_REQUESTS = 2,
};

/**
 * struct drm_svmdev_worker_sleep - Sleeps until a doorbell finds a counter changed.
 */
struct drm_svmdev_worker_sleep {
	/** @seen: Returns at once if the counter has any other value. */
	__u64 seen;
	/** @counter: An &enum drm_svmdev_counter. */
	__u32 counter;
	/** @queue: Must be 0 except for DRM_SVMDEV_COUNTER_SUBMITTED. Since version 1.2. */
	__u32 queue;
};

/* &drm_svmdev_control.completed has reached &drm_svmdev_control.signal_at. */
#define DRM_SVMDEV_SIGNAL_COMPLETE (1 << 0)
/* Log the stream ring's new records, and send DRM_SVMDEV_EVENT_STREAM unless one is unread. */
#define DRM_SVMDEV_SIGNAL_STREAM (1 << 1)
/* Send DRM_SVMDEV_EVENT_ATTENTION unless one is unread. Since version 1.2. */
#define DRM_SVMDEV_SIGNAL_ATTENTION (1 << 2)

/**
 * struct drm_svmdev_worker_signal - The device's interrupt.
 */
struct drm_svmdev_worker_signal {
	/** @flags: One or more of DRM_SVMDEV_SIGNAL_*. */
	__u32 flags;
	/** @queue: The queue that DRM_SVMDEV_SIGNAL_COMPLETE is about. Since version 1.2. */
	__u32 queue;
};

/* The access was a write. */
#define DRM_SVMDEV_FAULT_WRITE (1 << 0)

/**
 * struct drm_svmdev_worker_fault - Reports a fatal signal, and kills the worker.
 *
 * A window fault that the driver refuses raises SIGBUS. If the driver refused the calling thread's
 * access to @address, it reports its own reason and flags in place of those given here.
 *
 * A worker that has one queue and has never aborted a command is not expected to survive a refusal.
 * Its first refusal, on any thread, is reported in place of this call's fault or of its exit.
 */
struct drm_svmdev_worker_fault {
	/** @address: The address that was touched, or 0 if it is unknown. */
	__u64 address;
	/** @reason: An &enum drm_svmdev_loss, DRM_SVMDEV_LOSS_UNMAPPED or above. */
	__u32 reason;
	/** @flags: DRM_SVMDEV_FAULT_WRITE or 0. */
	__u32 flags;
};

/**
 * struct drm_svmdev_worker_abort - Reports that the worker has given up a command, and lives on.
 *
 * The thread that faulted calls it, once for a command and before &drm_svmdev_control.completed
 * passes that command. If the driver refused that thread's access to @address, it writes its own
 * @reason and @flags back. It never does so for a timeout, a trap or a system call.
 *
 * The driver logs the stream ring's new records, and then the abort under the name in the queue's
 * &drm_svmdev_control.running. It sends no event and ends no wait: the worker completes the command
 * as usual, and tells the client of the failure through the command ring. Since version 1.2.
 */
struct drm_svmdev_worker_abort {
	/** @address: The address that was touched, or 0 if it is unknown. */
	__u64 address;
	/** @reason: As for &struct drm_svmdev_worker_fault, or DRM_SVMDEV_LOSS_TIMEOUT. */
	__u32 reason;
	/** @flags: DRM_SVMDEV_FAULT_WRITE or 0. */
	__u32 flags;
	/** @queue: The queue whose running command was given up. */
	__u32 queue;
	/** @pad: Must be zero. */
	__u32 pad;
};

/*
 * Events, read from the client's descriptor. DRM_SVMDEV_EVENT_STREAM and DRM_SVMDEV_EVENT_ATTENTION
 * are each a bare struct drm_event, and always have room.
 */
#define DRM_SVMDEV_EVENT_COMPLETE    0x80000000
#define DRM_SVMDEV_EVENT_STREAM	     0x80000001
#define DRM_SVMDEV_EVENT_WORKER_LOST 0x80000002
/* Since version 1.2. */
#define DRM_SVMDEV_EVENT_ATTENTION 0x80000003

/**
 * struct drm_svmdev_event_complete - The answer to DRM_IOCTL_SVMDEV_NOTIFY.
 */
struct drm_svmdev_event_complete {
	/** @base: Its type is DRM_SVMDEV_EVENT_COMPLETE. */
	struct drm_event base;
	/** @seqno: From the request. */
	__u64 seqno;
	/** @user_data: From the request. */
	__u64 user_data;
};

/**
 * struct drm_svmdev_event_worker_lost - The worker has been killed or has ended.
 *
 * It has no more access to the client's memory. Its threads may write to the shared memory until
 * they have died, so the client reaps it before it starts another.
 */
struct drm_svmdev_event_worker_lost {
	/** @base: Its type is DRM_SVMDEV_EVENT_WORKER_LOST. */
	struct drm_event base;
	/** @address: For a bad access, its exact address. */
	__u64 address;
	/** @reason: An &enum drm_svmdev_loss. */
	__u32 reason;
	/** @flags: DRM_SVMDEV_FAULT_WRITE or 0. */
	__u32 flags;
};

#define DRM_IOCTL_SVMDEV(access, name, type) \
	DRM_IO##access(DRM_COMMAND_BASE + DRM_SVMDEV_##name, struct drm_svmdev_##type)

#define DRM_IOCTL_SVMDEV_CONTEXT_INIT  DRM_IOCTL_SVMDEV(W, CONTEXT_INIT, context_init)
#define DRM_IOCTL_SVMDEV_WORKER_CREATE DRM_IOCTL_SVMDEV(WR, WORKER_CREATE, worker_create)
#define DRM_IOCTL_SVMDEV_DOORBELL      DRM_IOCTL_SVMDEV(W, DOORBELL, doorbell)
#define DRM_IOCTL_SVMDEV_WAIT	       DRM_IOCTL_SVMDEV(W, WAIT, wait)
#define DRM_IOCTL_SVMDEV_NOTIFY	       DRM_IOCTL_SVMDEV(W, NOTIFY, notify)
#define DRM_IOCTL_SVMDEV_RESET	       DRM_IOCTL_SVMDEV(W, RESET, reset)
#define DRM_IOCTL_SVMDEV_COUNTERS      DRM_IOCTL_SVMDEV(R, COUNTERS, counters)
#define DRM_IOCTL_SVMDEV_SNAPSHOT      DRM_IOCTL_SVMDEV(W, SNAPSHOT, snapshot)
#define DRM_IOCTL_SVMDEV_VRAM_INFO     DRM_IOCTL_SVMDEV(R, VRAM_INFO, vram_info)
#define DRM_IOCTL_SVMDEV_MIGRATE       DRM_IOCTL_SVMDEV(W, MIGRATE, migrate)
#define DRM_IOCTL_SVMDEV_ADVISE	       DRM_IOCTL_SVMDEV(W, ADVISE, advise)
#define DRM_IOCTL_SVMDEV_LOCATE	       DRM_IOCTL_SVMDEV(WR, LOCATE, locate)
#define DRM_IOCTL_SVMDEV_LOG	       DRM_IOCTL_SVMDEV(W, LOG, log)
#define DRM_IOCTL_SVMDEV_ADDRESS_INFO  DRM_IOCTL_SVMDEV(R, ADDRESS_INFO, address_info)
#define DRM_IOCTL_SVMDEV_WORKER_ATTACH DRM_IOCTL_SVMDEV(W, WORKER_ATTACH, worker_attach)
#define DRM_IOCTL_SVMDEV_WORKER_SLEEP  DRM_IOCTL_SVMDEV(W, WORKER_SLEEP, worker_sleep)
#define DRM_IOCTL_SVMDEV_WORKER_SIGNAL DRM_IOCTL_SVMDEV(W, WORKER_SIGNAL, worker_signal)
#define DRM_IOCTL_SVMDEV_WORKER_FAULT  DRM_IOCTL_SVMDEV(W, WORKER_FAULT, worker_fault)
#define DRM_IOCTL_SVMDEV_WORKER_ABORT  DRM_IOCTL_SVMDEV(WR, WORKER_ABORT, worker_abort)

#if defined(__cplusplus)
}
#endif

#endif /* _UAPI_SVMDEV_ACCEL_H_ */

/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What <svmdev/stream.h> asks of the device. Programs do not use this header, but their saved
 * binaries hold its numbers, so those never change.
 */
#ifndef SVMDEV_STREAM_REQUEST_H
#define SVMDEV_STREAM_REQUEST_H

#define SVMDEV_STREAM_SERVICE 16

/* A request is one of these in its low byte, and the size of an integer in the next. */
enum svmdev_stream_request {
	SVMDEV_STREAM_SIGNED = 1,
	SVMDEV_STREAM_UNSIGNED = 2,
	SVMDEV_STREAM_FLOAT = 3,
	SVMDEV_STREAM_DOUBLE = 4,
	SVMDEV_STREAM_CHAR = 5,
	SVMDEV_STREAM_STRING = 6,
	SVMDEV_STREAM_POINTER = 7,
	SVMDEV_STREAM_PUNCTUATION = 8, /* a string that neither takes nor resets the width */
	SVMDEV_STREAM_END = 9, /* ends the statement, after this character unless it is 0 */
	SVMDEV_STREAM_BASE = 10,
	SVMDEV_STREAM_SHOWBASE = 11,
	SVMDEV_STREAM_SHOWPOS = 12,
	SVMDEV_STREAM_NOTATION = 13, /* printf's letter: g, f, e or a */
	SVMDEV_STREAM_PRECISION = 14,
	SVMDEV_STREAM_WIDTH = 15,
};

/* The value is part of a larger one, whose later parts need the width too. */
#define SVMDEV_STREAM_KEEP_WIDTH (1 << 16)

#endif

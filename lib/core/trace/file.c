// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/trace/file.h"

#define TRACE_SIZE_MAX (1L << 30)

/* The file starts with a record, so that every later one can start with a comma. */
#define HEAD "[{\"ph\":\"M\",\"name\":\"svmdev_trace\",\"pid\":0,\"args\":{\"version\":1}}"
#define TAIL "\n]\n"

/*
 * Processes that share the file use fcntl() locks on its first two bytes. One is held to write.
 * Every tracing process holds the other shared, so that a new one knows whether to empty the file.
 */
enum {
	LOCK_WRITING,
	LOCK_IN_USE,
};

bool tracing;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int fd = -1;

static void lock_mutex(void)
{
	pthread_mutex_lock(&mutex);
}

static void unlock_mutex(void)
{
	pthread_mutex_unlock(&mutex);
}

static int lock_byte(int command, off_t byte, short type)
{
	struct flock range = { .l_type = type, .l_start = byte, .l_len = 1 };

	return TEMP_FAILURE_RETRY(fcntl(fd, command, &range));
}

static bool write_before_tail(off_t offset, const char *text, size_t length)
{
	const struct iovec parts[] = { { (void *)text, length }, { TAIL, strlen(TAIL) } };

	/* A short write does not set errno. */
	errno = ENOSPC;
	return pwritev(fd, parts, 2, offset) == length + strlen(TAIL);
}

static int start_file(void)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return ESPIPE;
	if (lock_byte(F_SETLKW, LOCK_WRITING, F_WRLCK))
		return errno;
	if (!lock_byte(F_SETLK, LOCK_IN_USE, F_WRLCK) &&
	    (ftruncate(fd, 0) || !write_before_tail(0, HEAD, strlen(HEAD))))
		return errno;
	lock_byte(F_SETLK, LOCK_IN_USE, F_RDLCK);
	lock_byte(F_SETLK, LOCK_WRITING, F_UNLCK);
	return 0;
}

int trace_file_open(const char *path)
{
	int error;

	fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0)
		return errno;
	error = start_file();
	if (error) {
		close(fd);
		return error;
	}
	pthread_atfork(lock_mutex, unlock_mutex, unlock_mutex);
	tracing = true;
	return 0;
}

/* Returns why the trace must end, or NULL. */
static const char *append_locked(const char *text, size_t length)
{
	off_t size = lseek(fd, 0, SEEK_END), end = size - (off_t)strlen(TAIL);
	int error;

	if (size > TRACE_SIZE_MAX)
		return "the file has reached its limit of 1 GiB";
	if (write_before_tail(end, text, length))
		return NULL;
	error = errno;
	if (!ftruncate(fd, size))
		write_before_tail(end, "", 0);
	return strerror(error);
}

void trace_file_append(const char *text, size_t length)
{
	static const char *why_ended;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	lock_mutex();
	if (!why_ended) {
		lock_byte(F_SETLKW, LOCK_WRITING, F_WRLCK);
		why_ended = append_locked(text, length);
		lock_byte(F_SETLK, LOCK_WRITING, F_UNLCK);
		if (why_ended)
			fprintf(stderr, "svmdev: the trace ends here: %s\n", why_ended);
	}
	unlock_mutex();
	pthread_setcancelstate(cancel_state, NULL);
}

/* Returns the length of the well-formed UTF-8 character of several bytes at @text, or 0. */
static size_t sequence_length(const unsigned char *text)
{
	static const unsigned int least[] = { [2] = 0x80, 0x800, 0x10000 };
	size_t length = __builtin_clz(~((unsigned int)text[0] << 24));
	unsigned int code = text[0] & 0x7f >> length;

	if (length < 2 || length > 4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if (text[i] >> 6 != 2)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

void trace_put_string(FILE *record, const char *text)
{
	fputc('"', record);
	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		size_t length = *at < 0x80 ? 1 : sequence_length(at);

		if (!length)
			fputs("\\ufffd", record);
		else if (*at < ' ' || *at == '"' || *at == '\\')
			fprintf(record, "\\u%04x", *at);
		else
			fwrite(at, 1, length, record);
		at += length ?: 1;
	}
	fputc('"', record);
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* How kernels' output travels: live, whole, in order, and with none lost. */
#include <fcntl.h>
#include <poll.h>

#define OPTIONS "-cl-std=CL3.0"

#include "support/native-fixture.h"

static int saved_stdout;

/* Returns the end to read from. */
static int pipe_stdout(void)
{
	int ends[2];

	fflush(stdout);
	saved_stdout = dup(STDOUT_FILENO);
	if (pipe(ends))
		abort();
	dup2(ends[1], STDOUT_FILENO);
	close(ends[1]);
	return ends[0];
}

/* Reads lines until one has @part. */
static bool arrives(int fd, const char *part)
{
	struct pollfd readable = { fd, POLLIN };
	static char window[2 * 65536 + 1];
	size_t kept = 0;

	while (poll(&readable, 1, 20000) == 1) {
		ssize_t size = read(fd, window + kept, 65536);

		if (size <= 0)
			break;
		size += kept;
		window[size] = '\0';
		if (strstr(window, part))
			return true;
		kept = size < 64 ? size : 64;
		memmove(window, window + size - kept, kept);
	}
	return false;
}

TEST_F(native, output_is_live)
{
	int out = pipe_stdout(), feed = open(DEBUGFS "stream_pipe", O_RDONLY);
	atomic_int state = 0;

	/* The program's own buffered text comes first. */
	printf("host, then ");
	native_start(&native, "hang", ITEMS(1), ARGS(SHARED(state), VALUE(int, 1)), NULL);
	EXPECT_TRUE(arrives(out, "host, then about to spin 1\n"));
	if (native_is_accel(&native))
		EXPECT_TRUE(arrives(feed, " hang printf: about to spin 1\n"));
	EXPECT_TRUE(eventually(state));
	state = 2;
}

static void stall(void *data, struct svmdev_stream *stream, const char *text, size_t length,
		  unsigned int flags)
{
	*(atomic_int *)data = 1;
	pause();
}

TEST_F(native, the_last_line_outlives_sigkill)
{
	ONLY_ON_ACCEL("there is no stream log");
	for (int tag = 100; tag < 106; tag++) {
		atomic_int state = 0, stalled = 0;
		char line[64];
		int status;

		if (!fork()) {
			native_open(&native, SOURCE, OPTIONS);
			/* With the library's reader stuck, only the driver can save the line. */
			svmdev_set_output(native.context, stall, &stalled);
			if (tag % 2)
				native_start(&native, "stall_then_hang", ITEMS(1),
					     ARGS(SHARED(state), SVMDEV_ARG(tag), SHARED(stalled)),
					     NULL);
			else
				native_start(&native, "hang", ITEMS(1),
					     ARGS(SHARED(state), SVMDEV_ARG(tag)), NULL);
			while (!state)
				;
			raise(SIGKILL);
		}
		wait(&status);
		EXPECT_EQ(SIGKILL, status);
		snprintf(line, sizeof(line), "hang printf: about to spin %d\n", tag);
		EXPECT_HAS(text_of_file(DEBUGFS "stream_log"), line);
	}
}

TEST_F(native, text_cannot_forge_a_record)
{
	const char *forgery = "a\n1 0.0 1 init k fault: forged\x1b[2J\r\n";

	ONLY_ON_ACCEL("there is no stream log");
	native_capture(&native);
	EXPECT_EQ(0, native_run(&native, "raw", ITEMS(1), ARGS(POINTER(forgery))));
	EXPECT_STREQ(forgery, native_output(&native));
	EXPECT_HAS(text_of_file(DEBUGFS "stream_log"), "forged");
	EXPECT_EQ(NULL, strstr(text_of_file(DEBUGFS "stream_log"), "\n1 0.0 1 init"));
	EXPECT_EQ(NULL, strpbrk(text_of_file(DEBUGFS "stream_log"), "\x1b\r"));
}

#define WRITERS 1000
#define LINES	1000

struct tally {
	int fd;
	long whole;
	long wrong;
};

static void *read_lines(void *data)
{
	struct tally *tally = data;
	FILE *file = fdopen(tally->fd, "r");
	int next[WRITERS] = {};
	char line[64], *end;

	while (fgets(line, sizeof(line), file)) {
		unsigned long id = strtoul(line, &end, 10);
		bool right = id < WRITERS && *end == ' ' && strtol(end, &end, 10) == next[id]++ &&
			     !strcmp(end, "\n");

		tally->whole += right;
		tally->wrong += !right;
	}
	fclose(file);
	return NULL;
}

static bool stands_still(atomic_int *counter)
{
	int before = *counter;

	usleep(200000);
	return *counter == before;
}

TEST_F(native, a_million_lines_wait_for_a_slow_reader)
{
	struct svmdev_stream *stream = svmdev_create_stream(native.context, 1 << 20, 128);
	struct tally tally = { pipe_stdout() };
	atomic_int written = 0;
	pthread_t reader;

	native_start(&native, "flood", ITEMS(WRITERS),
		     ARGS(SVMDEV_ARG(stream), VALUE(int, LINES), SHARED(written)), NULL);
	/* With nobody reading, the lines written are those that the pipe and the ring can hold. */
	EXPECT_TRUE(eventually(written && stands_still(&written)));
	EXPECT_GT(50000, written);

	pthread_create(&reader, NULL, read_lines, &tally);
	EXPECT_EQ(0, svmdev_finish(native.context));
	dup2(saved_stdout, STDOUT_FILENO);
	pthread_join(reader, NULL);
	EXPECT_EQ(WRITERS * LINES, tally.whole);
	EXPECT_EQ(0, tally.wrong);
	svmdev_release(stream);
}

static atomic_int gate_open, held, delivered;

static void gated(void *data, struct svmdev_stream *stream, const char *text, size_t length,
		  unsigned int flags)
{
	held = 1;
	delivered += eventually(gate_open);
}

TEST_F(native, a_full_stream_buffer_makes_writers_wait)
{
	struct svmdev_stream *stream = svmdev_create_stream(native.context, 1024, 128);
	atomic_int written = 0;

	svmdev_set_output(native.context, gated, NULL);
	native_start(&native, "flood", ITEMS(WRITERS),
		     ARGS(SVMDEV_ARG(stream), VALUE(int, 1), SHARED(written)), NULL);
	EXPECT_TRUE(eventually(held && stands_still(&written)));
	EXPECT_GT(1024 / strlen("0 0\n"), written);
	gate_open = 1;
	EXPECT_EQ(0, svmdev_finish(native.context));
	EXPECT_EQ(WRITERS, delivered);
	svmdev_release(stream);
}

TEST_F(native, an_event_ends_only_after_its_output)
{
	struct svmdev_event *event;

	svmdev_set_output(native.context, gated, NULL);
	native_start(&native, "raw", ITEMS(1), ARGS(SHARED("held up\n")), &event);
	ASSERT_TRUE(eventually(held));
	/* The kernel itself has nothing left to do. */
	EXPECT_EQ(SVMDEV_TIMED_OUT, svmdev_wait_for(event, 100 * 1000 * 1000));
	gate_open = 1;
	EXPECT_EQ(0, svmdev_wait(event));
	EXPECT_EQ(1, delivered);
	svmdev_release(event);
}

TEST_HARNESS_MAIN

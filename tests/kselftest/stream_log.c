// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The stream log in debugfs. Most tests write the ring from the client, which the driver allows. */

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "support/fixture.h"

#define LOG debugfs_path("stream_log")

static void put(struct device *device, uint8_t type, const char *text)
{
	stream_put(device->shared, (struct drm_svmdev_record){ strlen(text), type }, text);
}

static void put_text(const char *text)
{
	put(dev, DRM_SVMDEV_RECORD_TEXT, text);
}

static void log_now(struct device *device)
{
	REQUIRE(!device_doorbell(device, DRM_SVMDEV_DOORBELL_LOG));
}

/* Wipes the ring, so that a record is in the log only if it was taken before. */
static void wipe_ring(void)
{
	memset(dev->shared->stream, 0, STREAM_SIZE);
}

static bool has_own_line(const char *text)
{
	return file_has(LOG, " %d stream_log - printf: %s\n", getpid(), text);
}

/* Returns a pipe that has read all there is so far. */
static int open_pipe(void)
{
	int fd = open_file(debugfs_path("stream_pipe"), O_RDONLY | O_NONBLOCK);

	free(read_all(fd));
	return fd;
}

TEST_F(device, report_of_a_check_follows_the_ring)
{
	struct drm_svmdev_log report = { (uintptr_t)"two\nlines, and more", 9,
					 DRM_SVMDEV_RECORD_CUT };
	int fd = open_pipe();
	char *text, *ring;

	memset(report.kernel, 'k', sizeof(report.kernel));
	put_text("before");
	ASSERT_EQ(0, request(dev->fd, DRM_IOCTL_SVMDEV_LOG, &report));
	text = read_all(fd);
	ring = strstr(text, " - printf: before\n");
	ASSERT_NE(NULL, ring);
	EXPECT_EQ(1, count_matches(ring, "kkk check,cut: two\\nlines\n"));
	EXPECT_EQ(DRM_SVMDEV_NAME_SIZE, strspn(strstr(ring, " kkk") + 1, "k"));
	free(text);
}

TEST_F(device, fields_of_a_record)
{
	struct drm_svmdev_record cut = { 3, DRM_SVMDEV_RECORD_TEXT, DRM_SVMDEV_RECORD_CUT, 7 };
	int fd = open_pipe();
	int64_t before = now_ns() / 1000;
	unsigned long number, seconds, micros;
	char *text, *rest, expected[256];

	put(dev, DRM_SVMDEV_RECORD_NAME, "add_one");
	put_text("hello, world\n");
	put(dev, 0x80, "of a type that only the driver writes");
	stream_put(dev->shared, cut, "abc");
	text = read_all(fd);

	number = strtoul(text, &rest, 10);
	seconds = strtoul(rest, &rest, 10);
	ASSERT_EQ('.', *rest);
	micros = strtoul(rest + 1, NULL, 10);
	EXPECT_LE(before, seconds * 1000000 + micros);
	EXPECT_GE(now_ns() / 1000, seconds * 1000000 + micros);
	EXPECT_EQ(2, count_matches(text, "\n"));
	snprintf(expected, sizeof(expected), " %d stream_log add_one printf: hello, world\n%lu ",
		 getpid(), number + 1);
	EXPECT_EQ(1, count_matches(text, expected));
	EXPECT_EQ(1, count_matches(text, " stream_log add_one stream7,cut: abc\n"));
	EXPECT_TRUE(file_has(LOG, "%s", text));
	free(text);
}

TEST(text_stays_text)
{
	struct drm_svmdev_record longest = { DRM_SVMDEV_RECORD_LENGTH_MAX, DRM_SVMDEV_RECORD_TEXT };
	char bytes[DRM_SVMDEV_RECORD_LENGTH_MAX], *text;
	int fd = open_pipe();

	prctl(PR_SET_NAME, "a b\n");
	device_init(dev, open_node());
	put(dev, DRM_SVMDEV_RECORD_NAME, "k fault:\n");
	put_text("x\n1 0.0 1 init k fault: \033[2J\r\\\x9b\n");
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = i < 256 ? i : 0xff;
	stream_put(dev->shared, longest, bytes);

	text = read_all(fd);
	EXPECT_EQ(2, count_matches(text, "\n"));
	EXPECT_EQ(1, count_matches(text, " a\\x20b\\n k\\x20fault:\\n printf: x\\n"));
	EXPECT_EQ(1, count_matches(text, "x\\n1 0.0 1 init k fault: \\e[2J\\r\\\\\\x9b\n"));
	EXPECT_EQ(sizeof(bytes) - 255, count_matches(text, "\\xff"));
	EXPECT_TRUE(is_plain_text(text));
	EXPECT_TRUE(file_has(debugfs_path("clients"), " a\\x20b\\x0a 0 "));
	free(text);
}

TEST_F(device, long_name_is_cut)
{
	char name[2 * DRM_SVMDEV_NAME_SIZE] = "";

	memset(name, 'n', sizeof(name) - 1);
	put(dev, DRM_SVMDEV_RECORD_NAME, name);
	put_text("named");
	EXPECT_TRUE(file_has(LOG, " %.*s printf: named\n", DRM_SVMDEV_NAME_SIZE, name));
}

TEST_F(device, records_wrap_around_the_ring)
{
	int fd = open_pipe();
	char line[1200], *text;

	for (int i = 0; i < 200; i++) {
		snprintf(line, sizeof(line), ": %0*d\n", 900 + i, i);
		put_text(line + 2);
		text = read_all(fd);
		ASSERT_EQ(1, count_matches(text, line));
		free(text);
	}
}

TEST_F(device, each_occasion_drains_the_ring)
{
	struct drm_svmdev_worker_signal signal = { DRM_SVMDEV_SIGNAL_STREAM };
	struct command call = worker_request(DRM_IOCTL_SVMDEV_WORKER_SIGNAL, &signal);
	uint64_t *gate = map_pages(1);

	device_print(dev, "at a sleep");
	ASSERT_TRUE(EVENTUALLY(dev->shared->control.completed == 2 &&
			       dev->shared->control.worker_asleep && is_sleeping(dev->worker)));
	wipe_ring();

	device_submit(dev, on_pages(OP_AWAIT, gate, 1));
	device_print(dev, "at a signal");
	device_submit(dev, call);
	device_submit(dev, on_pages(OP_AWAIT, map_pages(1), 1));
	*gate = 1;
	ASSERT_EQ(DRM_SVMDEV_EVENT_STREAM, device_next_event(dev).base.type);
	wipe_ring();

	put_text("at a doorbell");
	log_now(dev);
	wipe_ring();

	put_text("at a loss");
	kill(dev->worker, SIGKILL);
	device_await_loss(dev);
	wipe_ring();

	put_text("at the end");
	device_close(dev);
	EXPECT_TRUE(has_own_line("at a sleep"));
	EXPECT_TRUE(has_own_line("at a signal"));
	EXPECT_TRUE(has_own_line("at a doorbell"));
	EXPECT_TRUE(has_own_line("at a loss"));
	EXPECT_TRUE(has_own_line("at the end"));
}

/* The worker goes from the print straight to the endless command, and never enters the driver. */
static void print_and_spin(struct device *device)
{
	uint64_t *gate = map_pages(1);

	device_submit(device, on_pages(OP_AWAIT, gate, 1));
	device_print(device, "last words");
	device_submit(device, on_pages(OP_AWAIT, map_pages(1), 1));
	*gate = 1;
	REQUIRE(EVENTUALLY(device->shared->control.stream_head));
}

TEST(line_survives_sigkill)
{
	struct remote remote = start_remote(print_and_spin, NULL);

	kill(remote.client, SIGKILL);
	reap(remote.client);
	EXPECT_TRUE(file_has(LOG, " %d stream_log - printf: last words\n", remote.client));
}

static void *read_a_line(void *fd)
{
	char *line = calloc(1, 256);

	REQUIRE(line && !fcntl(*(int *)fd, F_SETFL, 0) && read(*(int *)fd, line, 255) > 0);
	return line;
}

TEST_F(device, readers_wake_though_nobody_signals)
{
	int blocking = open_pipe(), polling = open_pipe();
	pthread_t thread;
	void *line;

	ASSERT_EQ(0, pthread_create(&thread, NULL, read_a_line, &blocking));
	EXPECT_FALSE(is_readable(polling, 200));
	print_and_spin(dev);
	EXPECT_TRUE(is_readable(polling, PATIENCE_MS));
	pthread_join(thread, &line);
	EXPECT_EQ(1, count_matches(line, "printf: last words\n"));
	EXPECT_STREQ(line, read_all(polling));
}

TEST_F(device, snapshot_stands_still_and_reads_in_any_size)
{
	char text[PAGE] = "", *whole;
	size_t length = 0;
	int fd;

	put_text("before");
	whole = read_text(LOG);
	fd = open_file(LOG, O_RDONLY);
	put_text("after");
	log_now(dev);
	while (length < sizeof(text) - 1 && read(fd, text + length, 1) == 1)
		length++;
	EXPECT_EQ(0, strncmp(whole, text, length));
	EXPECT_STREQ(whole + length, read_all(fd));
}

TEST_F(device, faults_and_resets)
{
	uint64_t *hole = map_pages(1) + PAGE_WORDS + 1;
	int fd = open_pipe();
	char *text;

	memset(dev->shared->control.running, 'k', DRM_SVMDEV_NAME_SIZE);
	device_refusal(dev, hole, true);
	strcpy(dev->shared->control.running, "walk");
	device_refusal(dev, hole, false);
	device_reset(dev, DRM_SVMDEV_LOSS_TIMEOUT);
	device_recover(dev);
	device_reset(dev, DRM_SVMDEV_LOSS_CLOSED);

	text = read_all(fd);
	EXPECT_EQ(3, count_matches(text, "\n"));
	EXPECT_EQ(1, count_matches(text, " walk reset: timeout\n"));
	EXPECT_TRUE(file_has(LOG, "kk fault: write at %p: unmapped address\n", hole));
	EXPECT_TRUE(file_has(LOG, " walk fault: read at %p: unmapped address\n", hole));
	free(text);
}

TEST_F(device, corrupt_ring_is_skipped)
{
	const struct drm_svmdev_record too_long = { DRM_SVMDEV_RECORD_LENGTH_MAX + 1,
						    DRM_SVMDEV_RECORD_TEXT };
	const int64_t jumps[] = { 3, -64, STREAM_SIZE + 8, INT64_MAX };
	struct drm_svmdev_control *control = &dev->shared->control;
	static const char zeros[DRM_SVMDEV_RECORD_LENGTH_MAX + 1];
	int fd = open_pipe();
	char *text;

	stream_put(dev->shared, too_long, zeros);
	log_now(dev);
	for (size_t i = 0; i < ARRAY_SIZE(jumps); i++) {
		control->stream_head += jumps[i];
		log_now(dev);
	}
	control->stream_head = 0;
	log_now(dev);
	put_text("recovered");

	text = read_all(fd);
	EXPECT_EQ(ARRAY_SIZE(jumps) + 2, count_matches(text, " corrupt: "));
	EXPECT_EQ(1, count_matches(text, " printf: "));
	EXPECT_EQ(1, count_matches(text, " printf: recovered\n"));
	free(text);
}

TEST(only_root_reads)
{
	const char *const names[] = { "stream_log", "stream_pipe", "clients", "reset" };
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		ASSERT_EQ(0, stat(debugfs_path(names[i]), &status));
		EXPECT_EQ(0, status.st_uid);
		EXPECT_EQ(0, status.st_mode & 077);
	}
}

/* Logs 2 MiB from a new process, through several contexts. Each lap repeats the records. */
static void flood_as(uid_t user)
{
	char line[PAGE - sizeof(struct drm_svmdev_record) + 1] = "";
	struct device device;
	pid_t child = fork_child();

	if (child) {
		REQUIRE(!reap(child));
		return;
	}
	memset(line, '.', sizeof(line) - 1);
	REQUIRE(!setresuid(user, 0, 0));
	for (int context = 0; context < 4; context++) {
		device_init(&device, open_node());
		while (device.shared->control.stream_head < STREAM_SIZE)
			put(&device, DRM_SVMDEV_RECORD_TEXT, line);
		for (log_now(&device); device.shared->control.stream_head < MIB / 2;
		     log_now(&device))
			device.shared->control.stream_head += STREAM_SIZE;
		device_close(&device);
	}
	_exit(0);
}

/* Returns the records counted as lost, or -1 if a number is missing and is not counted there. */
static int64_t count_lost(char *text)
{
	uint64_t next = 1, lost = 0;

	for (char *line; (line = strsep(&text, "\n")) && *line;) {
		uint64_t count = strncmp(line, "# lost ", 7) ? 0 : strtoull(line + 7, NULL, 10);

		if (!count && strtoull(line, NULL, 10) != next++)
			return -1;
		next += count;
		lost += count;
	}
	return lost;
}

/* These come last, because they leave the log long. */
TEST_F(device, flood_loses_only_its_own_records)
{
	char *text;

	put_text("bystander");
	log_now(dev);
	for (int i = 0; i < 2; i++)
		flood_as(getuid());
	for (int i = 0; i < 9; i++)
		flood_as(NOBODY);

	text = read_text(LOG);
	EXPECT_TRUE(has_own_line("bystander"));
	EXPECT_LT(14 * MIB / PAGE, count_lost(text));
	free(text);
}

TEST_F(device, log_is_bounded)
{
	char *text;

	for (uid_t user = 1; user <= 10; user++)
		flood_as(user);
	text = read_text(LOG);
	EXPECT_GT(8 * MIB, strlen(text));
	EXPECT_EQ(0, strncmp(text, "# lost ", 7));
	EXPECT_LT(0, count_lost(text));
	free(text);
}

TEST_HARNESS_MAIN

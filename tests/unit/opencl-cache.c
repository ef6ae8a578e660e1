// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The cache of compiled programs. It is the same for every device. */
#include "support/opencl-fixture.h"
#include "support/opencl-program.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define PROGRAMS "cache/svmdev/programs"

static const char with_header[] = "#include <n.h>\n" ANSWER("N");

FIXTURE(cache)
{
	char path[PATH_MAX];
};

FIXTURE_SETUP(cache)
{
	enter_scratch();
	ASSERT_NE(NULL, getcwd(self->path, sizeof(self->path) - sizeof("/cache")));
	setenv("XDG_CACHE_HOME", strcat(self->path, "/cache"), 1);
}

FIXTURE_TEARDOWN(cache)
{
	remove_scratch();
}

static int answer(const char *source, const char *options)
{
	int value;

	opencl_open(&cl);
	value = answer_from_source(&cl, source, options);
	opencl_close(&cl);
	return value;
}

/* Returns how many there are, and the path of the first. */
static size_t find_entries(char first[PATH_MAX])
{
	glob_t found = {};
	size_t count;

	glob(PROGRAMS "/?/*", 0, NULL, &found);
	count = found.gl_pathc;
	snprintf(first, PATH_MAX, "%s", count ? found.gl_pathv[0] : "");
	globfree(&found);
	return count;
}

/* An entry is written under another name and renamed, so each new one has a new inode. */
static ino_t inode_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

TEST_F(cache, second_build_is_a_hit_with_the_same_log)
{
	const char *source = "#warning mind this\n" ANSWER("N");
	char entry[PATH_MAX];
	cl_program program;

	EXPECT_EQ(1, answer(source, "-DN=1"));
	ASSERT_EQ(1, find_entries(entry));
	ASSERT_EQ(0, link(entry, "first"));

	opencl_open(&cl);
	program = opencl_build(&cl, source, "-DN=1");
	EXPECT_TEXT(opencl_log(&cl, program), "mind this");
	EXPECT_EQ(inode_of("first"), inode_of(entry));
	clReleaseProgram(program);
	opencl_close(&cl);

	EXPECT_EQ(2, answer(source, "-DN=2"));
}

TEST_F(cache, header_changed_with_its_size_and_time_kept)
{
	const struct timespec times[2] = { { 1000, 0 }, { 1000, 0 } };

	write_text("n.h", "#define N 1");
	utimensat(AT_FDCWD, "n.h", times, 0);
	EXPECT_EQ(1, answer(with_header, "-I."));
	write_text("n.h", "#define N 2");
	utimensat(AT_FDCWD, "n.h", times, 0);
	EXPECT_EQ(2, answer(with_header, "-I."));
}

TEST_F(cache, header_hidden_by_a_new_one)
{
	mkdir("near", 0700);
	mkdir("far", 0700);
	write_text("far/n.h", "#define N 1");
	EXPECT_EQ(1, answer(with_header, "-Inear -Ifar"));
	write_text("near/n.h", "#define N 2");
	EXPECT_EQ(2, answer(with_header, "-Inear -Ifar"));
	unlink("near/n.h");
	EXPECT_EQ(1, answer(with_header, "-Inear -Ifar"));
}

TEST_F(cache, header_in_a_folder_that_was_not_there)
{
	mkdir("far", 0700);
	write_text("far/n.h", "#define N 1");
	EXPECT_EQ(1, answer(with_header, "-Inear -Ifar"));
	mkdir("near", 0700);
	write_text("near/n.h", "#define N 2");
	EXPECT_EQ(2, answer(with_header, "-Inear -Ifar"));
}

TEST_F(cache, test_for_a_header_is_cached_until_the_answer_changes)
{
	const char *source = "#if __has_include(<sub/n.h>)\n#define N 2\n#else\n#define N 1\n"
			     "#endif\n" ANSWER("N");
	char entry[PATH_MAX];

	EXPECT_EQ(1, answer(source, "-I."));
	EXPECT_EQ(1, find_entries(entry));
	mkdir("sub", 0700);
	EXPECT_EQ(1, answer(source, "-I."));
	write_text("sub/n.h", "");
	EXPECT_EQ(2, answer(source, "-I."));
	unlink("sub/n.h");
	EXPECT_EQ(1, answer(source, "-I."));
}

TEST_F(cache, only_a_use_of_the_time_keeps_a_program_out)
{
	char entry[PATH_MAX];

	EXPECT_EQ(9, answer("#define JOIN(a, b) a##b\n" ANSWER("sizeof(JOIN(__TI, ME__))"), NULL));
	EXPECT_EQ(0, find_entries(entry));
	EXPECT_EQ(1, answer("/* No __TIME__ here. */" ANSWER("1"), NULL));
	EXPECT_EQ(1, find_entries(entry));
}

TEST_F(cache, header_of_another_current_folder)
{
	mkdir("other", 0700);
	write_text("n.h", "#define N 1");
	write_text("other/n.h", "#define N 2");
	EXPECT_EQ(1, answer(with_header, "-I."));
	ASSERT_EQ(0, chdir("other"));
	EXPECT_EQ(2, answer(with_header, "-I."));
}

TEST_F(cache, damaged_entry_is_replaced)
{
	struct stat good, now;
	char entry[PATH_MAX];

	EXPECT_EQ(3, answer(ANSWER("3"), NULL));
	ASSERT_EQ(1, find_entries(entry));
	ASSERT_EQ(0, stat(entry, &good));
	for (int round = 0; round < 6; round++) {
		int fd = open(entry, O_WRONLY | O_CLOEXEC);
		off_t place = (good.st_size - 6) * (round / 2) / 2;

		ASSERT_EQ(0,
			  round % 2 ? pwrite(fd, "damage", 6, place) != 6 : ftruncate(fd, place));
		close(fd);
		EXPECT_EQ(3, answer(ANSWER("3"), NULL));
		ASSERT_EQ(0, stat(entry, &now));
		EXPECT_EQ(good.st_size, now.st_size);
	}
}

TEST_F(cache, entry_of_another_program_is_not_taken)
{
	char entry[PATH_MAX];

	EXPECT_EQ(1, answer(ANSWER("1"), NULL));
	find_entries(entry);
	ASSERT_EQ(0, rename(entry, "other"));
	EXPECT_EQ(2, answer(ANSWER("2"), NULL));
	find_entries(entry);
	ASSERT_EQ(0, rename("other", entry));
	EXPECT_EQ(2, answer(ANSWER("2"), NULL));
}

TEST_F(cache, file_in_place_of_the_folder)
{
	write_text("cache", "not a folder");
	EXPECT_EQ(4, answer(ANSWER("4"), NULL));
}

static void set_folder_modes(mode_t mode)
{
	glob_t found;

	glob(PROGRAMS "{,/?}", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		chmod(found.gl_pathv[i], mode);
	globfree(&found);
}

TEST_F(cache, read_only)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
	char entry[PATH_MAX];

	EXPECT_EQ(1, answer(ANSWER("1"), NULL));
	/* Or root could write anyway. */
	ASSERT_EQ(0, syscall(SYS_capset, &header, none));
	set_folder_modes(0500);
	EXPECT_EQ(1, answer(ANSWER("1"), NULL));
	EXPECT_EQ(2, answer(ANSWER("2"), NULL));
	EXPECT_EQ(1, find_entries(entry));
	set_folder_modes(0700);
}

TEST_F(cache, full_disk)
{
	char entry[PATH_MAX], users[32], groups[32];

	snprintf(users, sizeof(users), "0 %u 1", geteuid());
	snprintf(groups, sizeof(groups), "0 %u 1", getegid());
	if (unshare(CLONE_NEWUSER | CLONE_NEWNS))
		SKIP(return, "no user namespace to mount a small disk in: %s", strerror(errno));
	write_text("/proc/self/setgroups", "deny");
	write_text("/proc/self/uid_map", users);
	write_text("/proc/self/gid_map", groups);
	mkdir("cache", 0700);
	ASSERT_EQ(0, mount("small", "cache", "tmpfs", 0, "size=4k"));
	write_text("cache/ballast", "takes the only page");

	EXPECT_EQ(1, answer(ANSWER("1"), NULL));
	EXPECT_EQ(0, find_entries(entry));
	umount("cache");
}

TEST_F(cache, stale_entries_make_room)
{
	const struct timespec long_ago[2] = { { 1000, 0 }, { 1000, 0 } };
	char entry[PATH_MAX], stale[PATH_MAX + 16];

	EXPECT_EQ(1, answer(ANSWER("1"), NULL));
	find_entries(entry);
	snprintf(stale, sizeof(stale), "%s.stale", entry);
	ASSERT_EQ(0, rename(entry, stale));
	ASSERT_EQ(0, truncate(stale, 1L << 30));
	ASSERT_EQ(0, utimensat(AT_FDCWD, stale, long_ago, 0));

	EXPECT_EQ(1, answer(ANSWER("1"), NULL));
	EXPECT_NE(0, inode_of(entry));
	EXPECT_EQ(0, inode_of(stale));
}

TEST_F(cache, many_processes_build_the_same_programs)
{
	char entry[PATH_MAX];
	int status;

	for (int i = 0; i < 6; i++) {
		if (!fork())
			_exit(answer(ANSWER("1"), NULL) != 1 || answer(ANSWER("2"), NULL) != 2);
	}
	while (wait(&status) > 0)
		EXPECT_EQ(0, status);
	EXPECT_EQ(2, find_entries(entry));
}

TEST_HARNESS_MAIN

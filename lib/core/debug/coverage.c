// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/debug/coverage.h"
#include "core/debug/sources.h"
#include "core/program/program.h"

static char tracefile[PATH_MAX];

/* Guards the list. A binary that is on it stays loaded. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, owned_binary) counting;

static void lock_for_fork(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_in_parent(void)
{
	pthread_mutex_unlock(&lock);
}

/* The counts so far are the parent's to report. */
static void unlock_in_child(void)
{
	LIST_INIT(&counting);
	pthread_mutex_unlock(&lock);
}

static int open_tracefile(const char *path)
{
	return open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
}

int coverage_open(const char *path)
{
	int fd = open_tracefile(path);

	if (fd < 0)
		return errno;
	close(fd);
	pthread_atfork(lock_for_fork, unlock_in_parent, unlock_in_child);
	/* The program may change folder before it ends. */
	return realpath(path, tracefile) ? 0 : errno;
}

static const struct binary_source *source_of(const struct binary *binary,
					     const struct binary_counter *counter)
{
	const char *name = counter->file + (strncmp(counter->file, "./", 2) ? 0 : 2);

	for (uint32_t i = 0; i < binary->source_count; i++) {
		if (!strcmp(binary->sources[i].folder, counter->folder) &&
		    !strcmp(binary->sources[i].name, name))
			return &binary->sources[i];
	}
	return NULL;
}

/* Text that came as a string is written beside the tracefile, where genhtml can read it. */
static char *path_of(const struct owned_binary *binary, const struct binary_counter *counter)
{
	const struct binary_source *source = source_of(binary->parsed, counter);
	char root[PATH_MAX + sizeof(".sources")], written[PATH_MAX], *joined, *path;
	const char *folder = counter->folder;

	snprintf(root, sizeof(root), "%s.sources", tracefile);
	if (source && sources_write(source, root, written))
		folder = written;
	else if (sources_are_in(folder) || !*folder)
		folder = binary->build_folder ?: ".";
	if (asprintf(&joined, "%s/%s", *counter->file == '/' ? "" : folder, counter->file) < 0)
		return NULL;
	path = realpath(joined, NULL);
	if (!path)
		return joined;
	free(joined);
	return path;
}

static uint64_t count_of(const struct owned_binary *binary, const struct binary_counter *counter)
{
	const struct member *member = binary->member;

	return member->context->ops->read_counter(member->opened, binary->loaded, counter->offset);
}

/*
 * lcov tells a branch that was not taken from one whose condition never ran. This returns whether
 * any branch of the condition that starts at @first was taken.
 */
static bool is_reached(const struct owned_binary *binary, const struct binary_counter *first,
		       const struct binary_counter *end)
{
	for (const struct binary_counter *branch = first; branch < end; branch++) {
		if (branch != first && (branch->kind != BINARY_COUNTS_BRANCH || !branch->branch))
			break;
		if (count_of(binary, branch))
			return true;
	}
	return false;
}

/* Prints the record for the counters from @first to @end, which are of one function and file. */
static void print_record(FILE *out, const struct owned_binary *binary,
			 const struct binary_counter *first, const struct binary_counter *end)
{
	char *path = path_of(binary, first);
	uint64_t highest = 0;
	bool reached = false;

	/* The format has no way to quote a line break. */
	if (!path || strchr(path, '\n') || strchr(first->function, '\n')) {
		free(path);
		return;
	}
	fprintf(out, "TN:\nSF:%s\n", path);
	for (const struct binary_counter *counter = first; counter < end; counter++) {
		uint64_t count = count_of(binary, counter);

		if (counter->kind == BINARY_COUNTS_FUNCTION) {
			fprintf(out, "FN:%u,%s\nFNDA:%lu,%s\n", counter->line, counter->function,
				count, counter->function);
		} else if (counter->kind == BINARY_COUNTS_BRANCH) {
			reached = counter->branch ? reached : is_reached(binary, counter, end);
			fprintf(out, "BRDA:%u,%u,%u,", counter->line, counter->decision,
				counter->branch);
			if (reached)
				fprintf(out, "%lu\n", count);
			else
				fputs("-\n", out);
		} else if (counter + 1 < end && counter[1].kind == BINARY_COUNTS_LINE &&
			   counter[1].line == counter->line) {
			highest = MAX(highest, count);
		} else {
			fprintf(out, "DA:%u,%lu\n", counter->line, MAX(highest, count));
			highest = 0;
		}
	}
	fputs("end_of_record\n", out);
	free(path);
}

static void print_records(FILE *out, const struct owned_binary *binary)
{
	const struct binary_counter *first = binary->parsed->counters, *next;
	const struct binary_counter *end = first + binary->parsed->counter_count;

	for (; first < end; first = next) {
		for (next = first;
		     next < end && next->function == first->function && next->file == first->file;
		     next++)
			;
		print_record(out, binary, first, next);
	}
}

/* The lock keeps other processes' records out of ours, however many writes they take. */
static bool append(const struct owned_binary *binary)
{
	int fd = open_tracefile(tracefile);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "a");
	bool written;

	if (!out) {
		if (fd >= 0)
			close(fd);
		return false;
	}
	written = !TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
	if (written)
		print_records(out, binary);
	written = written && !ferror(out);
	return !fclose(out) && written;
}

static void report(struct owned_binary *binary)
{
	LIST_REMOVE(binary, counting);
	binary->is_counting = false;
	if (!append(binary))
		dprintf(STDERR_FILENO, "svmdev: cannot add to SVMDEV_COVERAGE, \"%s\": %m\n",
			tracefile);
	free(binary->build_folder);
}

void coverage_begin(struct owned_binary *binary)
{
	if (!binary->parsed->counter_count)
		return;
	binary->build_folder = get_current_dir_name();
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&counting, binary, counting);
	binary->is_counting = true;
	pthread_mutex_unlock(&lock);
}

void coverage_end(struct owned_binary *binary)
{
	if (!binary->parsed->counter_count)
		return;
	pthread_mutex_lock(&lock);
	if (binary->is_counting)
		report(binary);
	pthread_mutex_unlock(&lock);
}

/* Many programs release nothing. */
static __attribute__((destructor)) void report_at_exit(void)
{
	if (!*tracefile)
		return;
	pthread_mutex_lock(&lock);
	for (struct owned_binary *binary = LIST_FIRST(&counting), *next; binary; binary = next) {
		next = LIST_NEXT(binary, counting);
		report(binary);
	}
	pthread_mutex_unlock(&lock);
}

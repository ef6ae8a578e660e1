// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "base/util.h"

static cpu_set_t process_cpus;

static void add_cpus_of(pid_t thread)
{
	cpu_set_t cpus;

	if (!sched_getaffinity(thread, sizeof(cpus), &cpus))
		CPU_OR(&process_cpus, &process_cpus, &cpus);
}

static void find_cpus(void)
{
	DIR *threads = opendir("/proc/self/task");
	const struct dirent *entry;

	CPU_ZERO(&process_cpus);
	add_cpus_of(0);
	while (threads && (entry = readdir(threads)))
		add_cpus_of((pid_t)strtol(entry->d_name, NULL, 10));
	if (threads)
		closedir(threads);
	/* The calls fail only where there are more CPUs than a set holds. */
	if (!CPU_COUNT(&process_cpus))
		memset(&process_cpus, 0xff, sizeof(process_cpus));
}

static pthread_once_t cpus_found = PTHREAD_ONCE_INIT;

/* A child of fork() looks again, as a member of a process pool often changes its affinity. */
static void forget_cpus(void)
{
	cpus_found = (pthread_once_t)PTHREAD_ONCE_INIT;
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_cpus);
}

const cpu_set_t *machine_cpus(void)
{
	pthread_once(&cpus_found, find_cpus);
	return &process_cpus;
}

/* Reads word @index of a cgroup's file. Returns 0 for "max", for -1 and if there is no file. */
static uint64_t read_setting(const char *folder, const char *name, int index)
{
	char path[2 * PATH_MAX], words[2][32] = {};
	FILE *file;
	int count;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	file = fopen(path, "re");
	if (!file)
		return 0;
	count = fscanf(file, "%31s %31s", words[0], words[1]);
	fclose(file);
	return count > index ? MAX(strtoll(words[index], NULL, 10), 0) : 0;
}

static void apply_cgroup(struct cgroup_limits *limits, const char *folder)
{
	uint64_t quota =
		read_setting(folder, "cpu.max", 0) ?: read_setting(folder, "cpu.cfs_quota_us", 0);
	uint64_t period =
		read_setting(folder, "cpu.max", 1) ?: read_setting(folder, "cpu.cfs_period_us", 0);
	uint64_t memory = read_setting(folder, "memory.max", 0) ?:
				  read_setting(folder, "memory.limit_in_bytes", 0);

	if (quota && period)
		limits->cpus = MIN(limits->cpus, howmany(quota, period));
	if (memory)
		limits->memory = MIN(limits->memory, memory);
}

/*
 * Applies a cgroup and each of its ancestors. In a container @path may be the host's, and then only
 * the top of the hierarchy exists.
 */
static void apply_hierarchy(struct cgroup_limits *limits, const char *root, const char *controllers,
			    char *path)
{
	char folder[PATH_MAX], *slash;

	do {
		snprintf(folder, sizeof(folder), "%s/%s%s", root, controllers, path);
		apply_cgroup(limits, folder);
		slash = strrchr(path, '/');
		if (slash)
			*slash = '\0';
	} while (slash);
}

struct cgroup_limits machine_cgroup_limits(const char *membership, const char *root)
{
	struct cgroup_limits limits = { UINT64_MAX, UINT64_MAX };
	FILE *file = fopen(membership, "re");
	char *line = NULL;
	size_t size = 0;

	/* A line is "ID:CONTROLLERS:PATH". Version 2 names no controllers. */
	while (file && getline(&line, &size, file) > 0) {
		char *path = line;
		const char *controllers;

		line[strcspn(line, "\n")] = '\0';
		strsep(&path, ":");
		controllers = strsep(&path, ":");
		if (path &&
		    (!*controllers || strstr(controllers, "cpu") || strstr(controllers, "memory")))
			apply_hierarchy(&limits, root, controllers, path);
	}
	if (file)
		fclose(file);
	free(line);
	return limits;
}

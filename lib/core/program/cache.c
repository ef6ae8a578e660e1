// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The cache of built programs. Each is a file, named by a hash of all that the compiler was given.
 * A file appears by rename and is verified when it is read, so processes need no lock. The files
 * are spread over sixteen folders, each with its own size limit, so an eviction scans only one
 * folder.
 */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/program/compile.h"
#include "base/file.h"
#include "base/spawn.h"
#include "base/util.h"

#define FOLDER_BYTES_MAX (32L << 20)
#define FOLDER_FILES_MAX 1024

/* An entry is the binary, the log, and then this. */
struct trailer {
	uint64_t log_size;
	uint64_t checksum; /* of the log and the key; the binary has its own */
};

static uint64_t compiler_identity;

static void add_identity(const char *relative_path)
{
	char *path = spawn_path(relative_path);
	DIR *folder = path ? opendir(path) : NULL;
	const struct dirent *entry;
	struct stat status;

	while (folder && (entry = readdir(folder))) {
		if (entry->d_name[0] == '.' || fstatat(dirfd(folder), entry->d_name, &status, 0))
			continue;
		/* The hashes are added, so that the order of the files does not matter. */
		compiler_identity += XXH3_64bits_withSeed(&status.st_mtim, sizeof(status.st_mtim),
							  status.st_size);
	}
	if (folder)
		closedir(folder);
	free(path);
}

static void identify_compiler(void)
{
	add_identity("");
	add_identity("../../include/svmdev");
}

static void mix(struct cache_key *key, const void *bytes, size_t size)
{
	XXH128_hash_t parts[] = { { key->words[0], key->words[1] }, XXH3_128bits(bytes, size) };
	XXH128_hash_t hash = XXH3_128bits(parts, sizeof(parts));

	*key = (struct cache_key){ { hash.low64, hash.high64 } };
}

struct cache_key cache_key_of(const struct compile_job *job)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct cache_key key;

	pthread_once(&once, identify_compiler);
	key = (struct cache_key){ { compiler_identity, job->kind } };
	mix(&key, job->target, strlen(job->target));
	mix(&key, job->options, strlen(job->options));
	for (unsigned int i = 0; i < job->file_count; i++) {
		const char *name = job->files[i].header_name;

		mix(&key, name ?: "", name ? strlen(name) + 1 : 0);
		mix(&key, job->files[i].bytes.data, job->files[i].bytes.size);
	}
	return key;
}

static bool entry_path(struct cache_key key, char path[PATH_MAX])
{
	char name[64];

	snprintf(name, sizeof(name), "programs/%lx/%016lx%016lx", key.words[0] % 16, key.words[0],
		 key.words[1]);
	return file_cache_path(path, name);
}

static char *read_path(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char *bytes;

	if (fd < 0)
		return NULL;
	bytes = read_whole(fd, size);
	close(fd);
	return bytes;
}

static bool is_unchanged(const struct binary_dependency *dependency)
{
	XXH128_canonical_t hash;
	size_t size;
	char *bytes;

	if (dependency->absent)
		return access(dependency->path, F_OK);
	bytes = read_path(dependency->path, &size);
	if (!bytes)
		return false;
	XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes, size));
	free(bytes);
	return !memcmp(&hash, dependency->hash, sizeof(hash));
}

static uint64_t checksum(struct cache_key key, const char *log, size_t size)
{
	return XXH3_64bits_withSeed(log, size, key.words[1]);
}

static bool unpack(struct cache_key key, struct compile_result *entry)
{
	const char *bytes = entry->bytes, *why;
	struct trailer trailer;

	if (entry->size < sizeof(trailer))
		return false;
	entry->size -= sizeof(trailer);
	memcpy(&trailer, bytes + entry->size, sizeof(trailer));
	if (trailer.log_size > entry->size)
		return false;
	entry->size -= trailer.log_size;
	if (trailer.checksum != checksum(key, bytes + entry->size, trailer.log_size))
		return false;
	entry->log = strndup(bytes + entry->size, trailer.log_size);
	entry->parsed = binary_parse(bytes, entry->size, &why);
	for (uint32_t i = 0; entry->parsed && i < entry->parsed->dependency_count; i++) {
		if (!is_unchanged(&entry->parsed->dependencies[i]))
			return false;
	}
	return entry->parsed;
}

bool cache_load(struct cache_key key, struct compile_result *result)
{
	struct compile_result entry = {};
	char path[PATH_MAX];

	if (entry_path(key, path))
		entry.bytes = read_path(path, &entry.size);
	if (entry.bytes && unpack(key, &entry)) {
		*result = entry;
		return true;
	}
	binary_free(entry.parsed);
	free(entry.bytes);
	free(entry.log);
	return false;
}

/* Removes the least recently used file if the folder is past a bound. Returns whether it did. */
static bool evict_one(DIR *folder)
{
	char oldest[NAME_MAX + 1] = "";
	long bytes = 0, files = 0;
	const struct dirent *entry;
	time_t oldest_use = 0;
	struct stat status;

	rewinddir(folder);
	while ((entry = readdir(folder))) {
		if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		bytes += status.st_size;
		if (!files++ || status.st_atime < oldest_use) {
			oldest_use = status.st_atime;
			snprintf(oldest, sizeof(oldest), "%s", entry->d_name);
		}
	}
	return (bytes > FOLDER_BYTES_MAX || files > FOLDER_FILES_MAX) &&
	       !unlinkat(dirfd(folder), oldest, 0);
}

static void trim(char *path)
{
	DIR *folder;

	*strrchr(path, '/') = '\0';
	folder = opendir(path);
	if (!folder)
		return;
	while (evict_one(folder))
		;
	closedir(folder);
}

void cache_store(struct cache_key key, const struct compile_result *result)
{
	char path[PATH_MAX];
	char *log = result->log ?: "";
	struct trailer trailer = { strlen(log), checksum(key, log, strlen(log)) };
	const struct iovec parts[] = { { result->bytes, result->size },
				       { log, trailer.log_size },
				       { &trailer, sizeof(trailer) } };
	size_t size = result->size + trailer.log_size + sizeof(trailer);

	if (size > FOLDER_BYTES_MAX / 2 || !entry_path(key, path))
		return;
	file_replace(path, parts, ARRAY_SIZE(parts));
	trim(path);
}

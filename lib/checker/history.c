// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Finds races between commands. A context remembers its latest commands, each with the set of those
 * that are ordered before it: by its queue, by its wait list, or because the program knew that they
 * had ended when it enqueued this one. When a command ends, the memory that it used is compared
 * with that of each ended command that is ordered neither way. So the result does not depend on
 * when they ran.
 *
 * A kernel with atomics, fences or volatile accesses may synchronize with others through memory,
 * which this file calls signalling. That cannot be seen here, so such a kernel counts as ordered
 * with all commands. Between two devices this holds only if some kernel signals with a scope that
 * covers both. So a second order is kept, which ignores signals.
 *
 * A command's place in the history, and its bit in a set, is its ticket modulo HISTORY_SIZE.
 */
#include <stdlib.h>

#include "checker/checker.h"
#include "core/queue/queue.h"

#define HISTORY_SIZE 256

struct command_set {
	uint64_t words[HISTORY_SIZE / 64];
};

enum order {
	WITH_SIGNALS,
	WITHOUT_SIGNALS,
	ORDERS,
};

struct past_command {
	uint64_t ticket;
	const struct queue *queue; /* only to compare */
	const struct member *member;
	bool is_barrier;
	bool is_held; /* it waits for the program, so history_start() adds to @before */
	struct command_set before[ORDERS];
	struct footprint *footprint; /* once it has ended */
};

struct history {
	struct command_set known[ORDERS]; /* the program may know that these have ended */
	struct command_set syncing; /* these may exchange signals with the program as they run */
	struct command_set syncing_widely; /* those of them whose signals reach other devices */
	struct past_command commands[HISTORY_SIZE];
};

static bool set_has(const struct command_set *set, uint64_t ticket)
{
	return set->words[ticket % HISTORY_SIZE / 64] >> ticket % 64 & 1;
}

static void set_put(struct command_set *set, uint64_t ticket, bool member)
{
	uint64_t *word = &set->words[ticket % HISTORY_SIZE / 64];

	*word = (*word & ~(1ULL << ticket % 64)) | (uint64_t)member << ticket % 64;
}

static void set_join(struct command_set *into, const struct command_set *from)
{
	for (size_t i = 0; i < ARRAY_SIZE(into->words); i++)
		into->words[i] |= from->words[i];
}

static bool sets_meet(const struct command_set *a, const struct command_set *b)
{
	for (size_t i = 0; i < ARRAY_SIZE(a->words); i++) {
		if (a->words[i] & b->words[i])
			return true;
	}
	return false;
}

/* Adds @command, which may be NULL, and all that are before it, in each order. */
static void add_with_past(struct command_set sets[ORDERS], const struct past_command *command)
{
	for (enum order order = 0; command && order < ORDERS; order++) {
		set_join(&sets[order], &command->before[order]);
		set_put(&sets[order], command->ticket, true);
	}
}

static void add_known(const struct history *history, struct past_command *command)
{
	for (enum order order = 0; order < ORDERS; order++)
		set_join(&command->before[order], &history->known[order]);
}

/* Returns NULL for one that is forgotten, and for a user event. */
static struct past_command *find(struct history *history, uint64_t ticket)
{
	struct past_command *command = history ? &history->commands[ticket % HISTORY_SIZE] : NULL;

	return command && ticket && command->ticket == ticket ? command : NULL;
}

bool history_open(struct checker *checker)
{
	if (!check_wants(MONITOR_COMMAND_RACE))
		return true;
	checker->history = calloc(1, sizeof(*checker->history));
	return checker->history;
}

void history_close(struct checker *checker)
{
	for (size_t i = 0; checker->history && i < HISTORY_SIZE; i++)
		free(checker->history->commands[i].footprint);
	free(checker->history);
}

static struct past_command *make_room(struct history *history, uint64_t ticket)
{
	struct past_command *command = &history->commands[ticket % HISTORY_SIZE];

	free(command->footprint);
	*command = (struct past_command){ ticket };
	for (enum order order = 0; order < ORDERS; order++) {
		for (size_t i = 0; i < HISTORY_SIZE; i++)
			set_put(&history->commands[i].before[order], ticket, false);
		set_put(&history->known[order], ticket, false);
	}
	return command;
}

/* Whether a kernel has all of @flags. A host call may do anything, so it counts as having them. */
static bool may(const struct request *request, uint32_t flags)
{
	return request->call || (request->command.op == DEVICE_LAUNCH &&
				 (request->command.launch.kernel->flags & flags) == flags);
}

static void add(struct history *history, const struct event *event, const struct request *request)
{
	struct past_command *command = make_room(history, event->ticket);

	for (size_t i = 0; i < HISTORY_SIZE; i++) {
		const struct past_command *earlier = &history->commands[i];

		if (earlier->queue == event->queue && (event->after_all || earlier->is_barrier))
			add_with_past(command->before, earlier);
	}
	for (unsigned int i = 0; i < request->wait_count; i++)
		add_with_past(command->before, find(history, request->waits[i]->ticket));
	command->queue = event->queue;
	command->member = event->queue->member;
	command->is_barrier = request->flags & REQUEST_BARRIER;
	set_put(&history->syncing, event->ticket, may(request, MONITOR_KERNEL_SYNCS));
	set_put(&history->syncing_widely, event->ticket,
		may(request, MONITOR_KERNEL_SYNCS | MONITOR_KERNEL_SPANS_DEVICES));
	command->is_held = event->behind_user_event ||
			   sets_meet(&command->before[WITH_SIGNALS], &history->syncing);
	add_known(history, command);

	/* Its signals cannot be seen, so it counts as ordered with all, as do those before it. */
	if (may(request, MONITOR_KERNEL_SYNCS)) {
		set_join(&history->known[WITH_SIGNALS], &command->before[WITH_SIGNALS]);
		set_put(&history->known[WITH_SIGNALS], event->ticket, true);
	}
}

void history_add(const struct event *event, const struct request *request)
{
	struct history *history = event->context->checker_state->history;

	if (!history)
		return;
	pthread_mutex_lock(&check_lock);
	add(history, event, request);
	pthread_mutex_unlock(&check_lock);
}

void history_observe(struct checker *checker, const struct queue *queue, uint64_t ticket)
{
	struct history *history = checker->history;

	if (!history)
		return;
	pthread_mutex_lock(&check_lock);
	for (size_t i = 0; i < HISTORY_SIZE; i++) {
		const struct past_command *command = &history->commands[i];

		if (command->ticket && command->ticket <= ticket &&
		    (!queue || command->queue == queue))
			add_with_past(history->known, command);
	}
	pthread_mutex_unlock(&check_lock);
}

void history_start(struct checker *checker, uint64_t ticket)
{
	struct past_command *command = find(checker->history, ticket);

	if (command && command->is_held)
		add_known(checker->history, command);
}

static bool may_be_ordered(const struct history *history, const struct past_command *a,
			   const struct past_command *b)
{
	const struct command_set *wide = &history->syncing_widely;
	enum order order = members_share_device(a->member, b->member) || sets_meet(wide, wide) ?
				   WITH_SIGNALS :
				   WITHOUT_SIGNALS;

	if (order == WITH_SIGNALS &&
	    (set_has(&history->syncing, a->ticket) || set_has(&history->syncing, b->ticket)))
		return true;
	return set_has(&a->before[order], b->ticket) || set_has(&b->before[order], a->ticket);
}

struct command_race *history_end(struct checker *checker, uint64_t ticket,
				 const struct ended_command *ended)
{
	struct history *history = checker->history;
	struct past_command *command = find(history, ticket);
	struct command_race *race = NULL;

	if (!command || command->footprint)
		return NULL;
	command->footprint = footprint_of(ended);
	for (size_t i = 0; command->footprint && !race && i < HISTORY_SIZE; i++) {
		const struct past_command *other = &history->commands[i];

		if (other == command || !other->footprint ||
		    may_be_ordered(history, command, other))
			continue;
		race = ticket > other->ticket ?
			       footprints_conflict(command->footprint, other->footprint) :
			       footprints_conflict(other->footprint, command->footprint);
	}
	return race;
}

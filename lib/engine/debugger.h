/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Tells gdb of loaded code, through its interface for JIT compilers. */
#ifndef SVMDEV_ENGINE_DEBUGGER_H
#define SVMDEV_ENGINE_DEBUGGER_H

#include "engine/ring.h"

enum debugger_use {
	DEBUGGER_NEVER, /* none can attach to this process */
	DEBUGGER_MAYBE,
	DEBUGGER_AWAITED, /* no code runs until one has attached */
};

/* For a program whose text has just been mapped. */
void debugger_announce(struct ring_program *program, enum debugger_use use);

/* For a program of this process that is about to be unmapped. */
void debugger_withdraw(struct ring_program *program);

/* The fork() handlers hold the lock, so that a child gets a consistent list. */
void debugger_lock(void);
void debugger_unlock(void);

/* If gdb is attached, it stops the program here. */
void debugger_stop_at_checker_report(void);

#endif

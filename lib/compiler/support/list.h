/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Growing arrays, with a type of list for each type of item. */
#ifndef SVMDEV_COMPILER_SUPPORT_LIST_H
#define SVMDEV_COMPILER_SUPPORT_LIST_H

#include <stddef.h>

/* Declares struct @name, a list of @type. A list that is all zeros is empty. */
#define DECLARE_LIST(name, type)     \
	struct name {                \
		typeof(type) *items; \
		size_t count;        \
	}

/* Appends @item to *@list. The items may move, so pointers to them do not stay valid. */
#define list_add(list, item)                                                           \
	do {                                                                           \
		typeof(list) list_ = (list);                                           \
		typeof(*list_->items) item_ = (item);                                  \
		size_t size_ = sizeof(item_); /* NOLINT(bugprone-sizeof-expression) */ \
		list_->items = list_make_room(list_->items, list_->count, size_);      \
		list_->items[list_->count++] = item_;                                  \
	} while (0)

/* Returns @items, reallocated if there is no room for one more than @count items of @size. */
void *list_make_room(void *items, size_t count, size_t size);

DECLARE_LIST(string_list, const char *);

#endif

// SPDX-License-Identifier: GPL-2.0 OR MIT
struct node {
	global struct node *next;
	int value;
};

kernel void sum(global struct node *head)
{
	for (global struct node *node = head->next; node; node = node->next)
		head->value += node->value;
}

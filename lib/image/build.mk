# SPDX-License-Identifier: GPL-2.0 OR MIT
# Each user compiles these with its own flags.

IMAGE_READ_SOURCES := lib/image/read.c lib/image/code.c

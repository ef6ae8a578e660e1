# SPDX-License-Identifier: GPL-2.0 OR MIT
# shellcheck shell=sh
# Source this to use the svmdev that it lies in. bash and zsh tell where that is. In another shell,
# change to this folder first.

# shellcheck disable=SC3028 # Other shells fall back on $0.
svmdev_top=$(dirname "${BASH_SOURCE:-$0}")
[ -e "$svmdev_top/lib/libsvmdev.so.1" ] || svmdev_top=.
svmdev_top=$(CDPATH='' cd "$svmdev_top" && pwd)

if [ ! -e "$svmdev_top/lib/libsvmdev.so.1" ]; then
	echo "env.sh: this shell does not say where the file is: change to its folder first" >&2
	return 1
fi
case $svmdev_top in *[:\;]*)
	echo "env.sh: a search path cannot hold '$svmdev_top', which has a colon or a semicolon" >&2
	return 1
esac

export PATH="$svmdev_top/bin:$PATH"
export OCL_ICD_VENDORS="$svmdev_top/lib/libsvmdev.so.1"
export LD_LIBRARY_PATH="$svmdev_top/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export LIBRARY_PATH="$svmdev_top/lib${LIBRARY_PATH:+:$LIBRARY_PATH}"
export CPATH="$svmdev_top/include${CPATH:+:$CPATH}"
export PKG_CONFIG_PATH="$svmdev_top/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
export CMAKE_PREFIX_PATH="$svmdev_top${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
unset svmdev_top

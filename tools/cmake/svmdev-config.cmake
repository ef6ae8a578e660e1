# SPDX-License-Identifier: GPL-2.0 OR MIT
# find_package(svmdev) defines the target svmdev::svmdev. The prefix may have been moved.

get_filename_component(_svmdev_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET svmdev::svmdev)
	add_library(svmdev::svmdev SHARED IMPORTED)
	set_target_properties(svmdev::svmdev PROPERTIES
		IMPORTED_LOCATION "${_svmdev_prefix}/lib/libsvmdev.so.1"
		IMPORTED_SONAME libsvmdev.so.1
		INTERFACE_INCLUDE_DIRECTORIES "${_svmdev_prefix}/include")
endif()
unset(_svmdev_prefix)

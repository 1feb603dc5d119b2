AC_PREREQ([2.69])
AC_INIT([cleanstep], [0.2.0])
AC_CONFIG_SRCDIR([common/sys/result.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_LN_S
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG
AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
AS_IF([test -z "$SCDOC"], [AC_MSG_ERROR([scdoc is missing, which makes the man pages])])

CLEANSTEP_SLURM

PKG_CHECK_MODULES([FMT], [fmt >= 8])
PKG_CHECK_MODULES([JSON], [nlohmann_json >= 3.9])
PKG_CHECK_MODULES([CLI11], [CLI11])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1])
PKG_CHECK_MODULES([DW], [libdw libelf])
AC_LANG_PUSH([C++])
AC_CHECK_HEADER([tl/expected.hpp], [], [AC_MSG_ERROR([tl::expected is missing (libexpected-dev)])], [ ])
AC_CHECK_HEADER([boost/beast/version.hpp], [], [AC_MSG_ERROR([Boost.Beast is missing (libboost-dev)])], [ ])
dnl Enterprise Linux 8's own compiler and Boost would otherwise fail in the middle of the build.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#ifndef __clang__
static_assert(__GNUC__ >= 11, "");
#endif]])], [],
  [AC_MSG_ERROR([GCC 11 or later is needed: see docs/packages.md])])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <boost/version.hpp>
static_assert(BOOST_VERSION >= 107000, "");]])], [], [AC_MSG_ERROR([Boost 1.70 or later is needed: see docs/packages.md])])
AC_LANG_POP([C++])

AC_ARG_WITH([libcgroup],
  [AS_HELP_STRING([--without-libcgroup], [do without libcgroup, which only explains a misplaced v1 freezer])], [], [with_libcgroup=yes])
AS_IF([test "$with_libcgroup" != no], [
  PKG_CHECK_MODULES([LIBCGROUP], [libcgroup])
  AC_DEFINE([WITH_LIBCGROUP], [1], [Ask libcgroup where the v1 freezer is mounted.])])

AC_ARG_ENABLE([unit-tests],
  [AS_HELP_STRING([--disable-unit-tests], [leave out what "make check" runs])], [], [enable_unit_tests=yes])
AS_IF([test "$enable_unit_tests" != no], [PKG_CHECK_MODULES([GTEST], [gtest_main])])
AM_CONDITIONAL([UNIT_TESTS], [test "$enable_unit_tests" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

dnl Slurm's private headers include a config.h. They need nothing from it, so ours serves.
AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

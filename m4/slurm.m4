# CLEANSTEP_SLURM: find the installed Slurm, and a source tree of exactly that release.
AC_DEFUN([CLEANSTEP_SLURM], [
AC_ARG_WITH([slurm],
  [AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed @<:@/usr@:>@])], [], [with_slurm=/usr])
AC_ARG_WITH([slurm-source],
  [AS_HELP_STRING([--with-slurm-source=DIR], [source tree of the installed Slurm (required)])])
AC_ARG_WITH([slurm-plugindir],
  [AS_HELP_STRING([--with-slurm-plugindir=DIR], [where to install the plugins @<:@beside Slurm's own@:>@])])
AC_ARG_WITH([slurm-confdir],
  [AS_HELP_STRING([--with-slurm-confdir=DIR], [Slurm's system configuration folder @<:@/etc/slurm@:>@])],
  [], [with_slurm_confdir=/etc/slurm])

AC_MSG_CHECKING([for the installed Slurm])
slurm_number=`sed -n 's/^.define SLURM_VERSION_NUMBER *\(0x[[0-9a-fA-F]]*\).*/\1/p' \
  "$with_slurm/include/slurm/slurm_version.h" 2>/dev/null`
AS_IF([test -z "$slurm_number"],
  [AC_MSG_ERROR([no Slurm headers in $with_slurm/include: install libslurm-dev, or give --with-slurm])])
SLURM_VERSION=`printf '%d.%02d.%d' $((slurm_number >> 16)) $((slurm_number >> 8 & 255)) $((slurm_number & 255))`
AC_MSG_RESULT([$SLURM_VERSION])
AS_IF([test $((slurm_number >> 16)) -lt 22], [AC_MSG_ERROR([Slurm 22.05 or later is needed])])

AC_MSG_CHECKING([for Slurm's source])
AS_IF([test ! -f "$with_slurm_source/META"],
  [AC_MSG_ERROR([give --with-slurm-source=DIR, the source tree of Slurm $SLURM_VERSION:
the tracker needs headers that Slurm does not install])])
meta_field() { sed -n "s/^ *$[]1:[[^0-9]]*0*\([[0-9]]\)/\1/p" "$with_slurm_source/META"; }
source_version=`printf '%d.%02d.%d' $(meta_field Major) $(meta_field Minor) $(meta_field Micro)`
AC_MSG_RESULT([$source_version])
AS_IF([test "$source_version" != "$SLURM_VERSION"],
  [AC_MSG_ERROR([$with_slurm_source holds Slurm $source_version, but $SLURM_VERSION is installed])])

AC_MSG_CHECKING([for Slurm's plugin folder])
dnl Not by libslurmfull.so, which Fedora and EPEL rename and keep elsewhere.
for slurm_plugins in "$with_slurm"/lib/*/slurm-wlm "$with_slurm"/lib/*/slurm "$with_slurm"/lib*/slurm ""; do
  test -f "$slurm_plugins/prep_script.so" && break
done
AS_IF([test -z "$slurm_plugins"], [AC_MSG_ERROR([no prep_script.so below $with_slurm])])
AC_MSG_RESULT([$slurm_plugins])

AS_IF([test "$with_slurm" != /usr], [
  SLURM_CPPFLAGS="-isystem $with_slurm/include"
  SLURM_LDFLAGS="-L`dirname "$slurm_plugins"` -Wl,-rpath,`dirname "$slurm_plugins"`"])
AC_SUBST([SLURM_VERSION])
AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([SLURM_LIBS], ["$SLURM_LDFLAGS -lslurm"])
AC_SUBST([SLURM_SOURCE], [`cd "$with_slurm_source" && pwd`])
AC_SUBST([SLURM_PREFIX], [$with_slurm])
AC_SUBST([SLURM_OWN_PLUGINDIR], [$slurm_plugins])
AC_SUBST([slurmplugindir], [${with_slurm_plugindir:-$slurm_plugins}])
AC_SUBST([slurmconfdir], [$with_slurm_confdir])
])

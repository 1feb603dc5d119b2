# Built by "scripts/package --rpm", which defines these two.
%{!?slurm_version:%{error:define slurm_version as the installed Slurm's version, such as 24.11.5}}
%{!?slurm_source:%{error:define slurm_source as the source tree of the installed Slurm}}

# Enterprise Linux 9 has no libcgroup.
%if 0%{?rhel} >= 9
%bcond_with libcgroup
%else
%bcond_without libcgroup
%endif

Name:           cleanstep
Version:        0.2.0
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Slurm plugins that leave nothing of a job behind
License:        GPL-2.0-or-later
Group:          System/Base
Packager:       Cleanstep maintainers <maintainers@users.noreply.cleanstep.example>
Source0:        %{name}-%{version}.tar.gz

# The compiler and Boost of Enterprise Linux 8 are too old. The toolset has a static libstdc++ of its own.
%if 0%{?rhel} == 8
%global toolset gcc-toolset-12
BuildRequires:  %{toolset}-annobin-plugin-gcc
BuildRequires:  %{toolset}-gcc-c++
BuildRequires:  boost1.78-devel
%else
BuildRequires:  boost-devel >= 1.70
BuildRequires:  gcc-c++ >= 11
BuildRequires:  libstdc++-static
%endif
BuildRequires:  make
BuildRequires:  scdoc
# For the plugin folder, which slurm-devel does not bring in Fedora and EPEL.
BuildRequires:  slurm = %{slurm_version}
BuildRequires:  slurm-devel = %{slurm_version}
BuildRequires:  cmake(tl-expected)
BuildRequires:  pkgconfig(CLI11)
BuildRequires:  pkgconfig(fmt) >= 8
BuildRequires:  pkgconfig(hwloc) >= 2.1
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(nlohmann_json) >= 3.9
%if %{with libcgroup}
BuildRequires:  pkgconfig(libcgroup)
%endif

Requires:       %{name}-guard%{?_isa} = %{version}-%{release}
Requires:       slurm%{?_isa} = %{slurm_version}

# Plugins are not libraries for others to link.
%global __provides_exclude_from /slurm[^/]*/.*\\.so$

%description
When a job ends, everything it started is ended too. If the kernel will not let
a process die, the node says what it is stuck on, and returns to service when
that is over.

This package is for compute nodes. It holds proctrack/lockedcgroup, task/reaper
and the cleanstep command. Installing it does not turn them on.

%package command
Summary:        Tells why Slurm nodes are drained or completing
Requires:       slurm%{?_isa} = %{slurm_version}

%description command
The cleanstep command checks Slurm's settings, explains what holds a node, and
lists what jobs have left behind.

This package is the command alone, for login hosts, where any user can run
"cleanstep nodes".

%package guard
Summary:        Slurm plugin that refuses settings which break job cleanup
Requires:       slurm%{?_isa} = %{slurm_version}

%description guard
The SPANK plugin x11guard keeps slurmd from starting with a configuration under
which jobs cannot be cleaned up. Elsewhere it judges nothing, but srun, sbatch
and salloc fail without it once plugstack.conf requires it.

This package is for every host that submits or runs jobs. Installing it does
not turn it on.

%prep
%setup -q

%build
%global _configure ../configure
%if 0%{?rhel} == 8
. /opt/rh/%{toolset}/enable
export CPPFLAGS='-isystem %{_includedir}/boost1.78'
%endif
mkdir build
cd build
# The unit tests need root.
%configure --with-slurm-source='%{slurm_source}' --docdir=%{_docdir}/%{name} --disable-unit-tests \
    %{!?with_libcgroup:--without-libcgroup}
%make_build

%install
%make_install -C build

# The plugins go wherever configure found Slurm's own.
%files
%license COPYING
%{_bindir}/cleanstep
%{_libdir}/slurm*/cleanstep
%{_libdir}/slurm*/proctrack_*.so
%{_libdir}/slurm*/task_reaper.so
%{_libexecdir}/%{name}
%{_datadir}/bash-completion/completions/cleanstep
%{_docdir}/%{name}
%{_mandir}/man5/cleanstep.conf.5*
%{_mandir}/man8/cleanstep.8*
%{_mandir}/man8/proctrack_lockedcgroup.8*
%{_mandir}/man8/task_reaper.8*

%files command
%license COPYING
%{_bindir}/cleanstep
%{_datadir}/bash-completion/completions/cleanstep
%{_mandir}/man8/cleanstep.8*

%files guard
%license COPYING
%{_libdir}/slurm*/spank_x11guard.so
%{_mandir}/man8/spank_x11guard.8*

%changelog
* Mon Jan 04 2027 Cleanstep maintainers <maintainers@users.noreply.cleanstep.example> - 0.2.0-1
- See CHANGELOG.md, which has upgrade steps.

* Sat Jan 02 2027 Cleanstep maintainers <maintainers@users.noreply.cleanstep.example> - 0.1.0-1
- First release.

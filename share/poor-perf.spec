# Built from the tarball with: rpmbuild -tb poor-perf-VERSION.tar.gz

# Where systemd-rpm-macros is absent.
%{!?_unitdir: %global _unitdir %{_prefix}/lib/systemd/system}

Name:           poor-perf
Version:        1.1.0
Release:        1%{?dist}
Summary:        Watchdog that profiles a CPU at the moment it is starved
License:        ISC
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  binutils-devel
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(liblzma)
BuildRequires:  pkgconfig(libxxhash)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  pkgconfig(popt)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  systemd-rpm-macros
Requires:       perf

%description
poor-perf notices when ordinary tasks no longer get a turn on a CPU, runs perf
on it, and names the process and function responsible. It also draws flame
graphs, profiles a command on and off the CPU, and answers everyday perf
questions.

%prep
%setup -q

%build
%configure --with-systemdsystemunitdir=%{_unitdir}
%make_build

%install
%make_install

%post
%{?systemd_post:%systemd_post poor-perf.service}

%preun
%{?systemd_preun:%systemd_preun poor-perf.service}

%postun
%{?systemd_postun_with_restart:%systemd_postun_with_restart poor-perf.service}

%files
%license COPYING
%doc README share/NEWS
%config(noreplace) %{_sysconfdir}/poor-perf.conf
%config(noreplace) %{_sysconfdir}/logrotate.d/poor-perf
%{_bindir}/poor-perf
%{_libexecdir}/poor-perf/
%{_unitdir}/poor-perf.service
%{_datadir}/poor-perf/
%{_datadir}/bash-completion/completions/poor-perf
%{_datadir}/zsh/site-functions/_poor-perf
%{_mandir}/man[1578]/poor-perf*

%changelog
* Wed Dec 30 2026 The poor-perf authors - 1.1.0-1
- See NEWS.

* Fri Dec 25 2026 The poor-perf authors - 1.0.0-1
- First release.

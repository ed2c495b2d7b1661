# gpu-stack itself, from the tarball of `make dist`. It links libapt-pkg, which Fedora packages.

# gpu-doctor's pinned glibc symbol versions do not survive link-time optimisation.
%global _lto_cflags %{nil}

Name:           gpu-stack
Version:        1.1.0
Release:        1%{?dist}
Summary:        Turns NVIDIA's downloads into a signed apt and yum repository
License:        MIT
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  clang >= 9
BuildRequires:  gcc >= 7
BuildRequires:  gcc-c++
BuildRequires:  lowdown >= 0.8.1
BuildRequires:  make >= 3.82
BuildRequires:  pkgconfig(apt-pkg) >= 2.0
BuildRequires:  pkgconfig(bzip2)
BuildRequires:  pkgconfig(createrepo_c) >= 0.11.1
BuildRequires:  pkgconfig(glib-2.0) >= 2.70
BuildRequires:  pkgconfig(gpgme) >= 1.13
BuildRequires:  pkgconfig(jansson) >= 2.11
BuildRequires:  pkgconfig(libarchive) >= 3.2
BuildRequires:  pkgconfig(libcrypto) >= 3.0
BuildRequires:  pkgconfig(libcurl) >= 7.85
BuildRequires:  pkgconfig(libisal) >= 2.24
BuildRequires:  pkgconfig(liblzma) >= 5.4
BuildRequires:  pkgconfig(libmicrohttpd) >= 0.9.73
BuildRequires:  pkgconfig(libsolv) >= 0.6.26
BuildRequires:  pkgconfig(libsolvext) >= 0.6.26
BuildRequires:  pkgconfig(libxml-2.0) >= 2.6
BuildRequires:  pkgconfig(libzstd) >= 1.4
BuildRequires:  pkgconfig(rpm) >= 4.14
BuildRequires:  pkgconfig(yaml-0.1) >= 0.1
BuildRequires:  pkgconfig(zlib) >= 1.2.4
Requires:       apt ca-certificates gnupg2

%description
gpu-stack fetches NVIDIA's driver, CUDA and cuDNN downloads, repackages them as
versioned deb and rpm packages, and publishes them as a lab's internal mirror.

%package -n gpu-doctor
Summary:        Checks, tests and looks after a machine's NVIDIA stack

%description -n gpu-doctor
gpu-doctor says whether a driver or a CUDA stack will work on this machine and
whether the installed one is healthy, and tests it on the GPU.

%prep
%autosetup

%build
# It serves the other architecture too if that cross compiler is installed, with its C library.
%make_build all man

%install
%make_install PREFIX=%{_prefix}

%files
%license LICENSE
%{_bindir}/gpu-stack
%{_bindir}/gpu-stack-export-modules
%{_datadir}/bash-completion/completions/gpu-stack
%{_datadir}/doc/gpu-stack
%{_datadir}/zsh/site-functions/_gpu-stack
%{_mandir}/man*/gpu-stack*
%{_prefix}/lib/systemd/system/gpu-stack.service
%{_prefix}/lib/systemd/system/gpu-stack-sync.*
%{_prefix}/lib/systemd/system/gpu-stack-modules.*

%files -n gpu-doctor
%license LICENSE
%{_bindir}/gpu-doctor
%{_datadir}/bash-completion/completions/gpu-doctor
%{_datadir}/zsh/site-functions/_gpu-doctor
%{_mandir}/man1/gpu-doctor.1*

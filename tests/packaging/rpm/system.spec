# Stands for a distribution in an empty root: this machine's copies of the libraries that ours need.
Name: system
Version: 1
Release: 1
Summary: The C library, OpenMP's runtime and json-c
License: Theirs
Provides: /usr/bin/pkg-config /bin/sh rtld(GNU_HASH)

%global __os_install_post %{nil}
%global _build_id_links none

%description
%{summary}.

%install
for library in %{libraries}; do
    install -D "$library" "%{buildroot}$library"
    echo "$library"
done >files

%files -f files

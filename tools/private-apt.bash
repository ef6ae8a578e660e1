# SPDX-License-Identifier: GPL-2.0 OR MIT
# shellcheck shell=bash
# Downloads packages that this machine does not install: those of another Debian, or of another
# processor. apt gets a state of its own for that, in ./apt.

# debian_name ARCH: Debian's name for x86_64 or arm64.
debian_name() {
	echo "${1/x86_64/amd64}"
}

private_apt() {
	"apt-$1" -c "$PWD/apt/apt.conf" "${@:2}"
}

# start_private_apt ARCH [OTHER_ARCH]: the caller has put the sources in apt/sources.list, or left
# that file out to use the machine's. The machine's other settings apply, but not its hooks.
start_private_apt() {
	mkdir -p apt/{lists,archives}/partial apt/none
	: >apt/status
	cat >apt/apt.conf <<-END
		Dir::Etc::Preferences "/dev/null";
		Dir::Etc::PreferencesParts "$PWD/apt/none";
		Dir::State "$PWD/apt";
		Dir::State::status "$PWD/apt/status";
		Dir::Cache "$PWD/apt";
		Dir::Cache::pkgcache "pkgcache.bin";
		Acquire::Languages "none";
		#clear APT::Architectures;
		APT::Architecture "$(debian_name "$1")";
		APT::Architectures { "$(debian_name "$1")"; "$(debian_name "${2:-$1}")"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	END
	[ ! -e apt/sources.list ] || cat >>apt/apt.conf <<-END
		Dir::Etc::SourceList "$PWD/apt/sources.list";
		Dir::Etc::SourceParts "$PWD/apt/none";
	END
	private_apt get -qq --error-on=any update >&2
}

# Unpacks what has been downloaded into ./root, where /bin and /lib are links as on any Debian.
unpack_downloads() {
	local name deb

	for name in bin sbin lib; do
		mkdir -p root/usr/$name
		ln -sfn usr/$name root/$name
	done
	for deb in apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink --no-same-owner -C root
	done
}

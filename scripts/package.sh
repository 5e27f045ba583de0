# shellcheck shell=bash
# ./dev package

readonly PACKAGE_FOLDER=build/package
# dpkg-shlibdeps looks for a source package's layout.
readonly PACKAGE_ROOT=$PACKAGE_FOLDER/debian/orderbase
readonly PACKAGE_DOCS=$PACKAGE_ROOT/usr/share/doc/orderbase
# For the unit's kill, the service's user, and time zones.
readonly PACKAGE_DEPENDS='procps, systemd | systemd-standalone-sysusers | systemd-sysusers, tzdata'
# Files that the binary has built in, from packages that it then does not depend on.
readonly BUILT_IN_FILES=(
  /usr/include/boost/version.hpp /usr/include/CLI/App.hpp /usr/include/rocksdb/db.h
  /usr/include/libmongoc-1.0/mongoc/mongoc.h
  /usr/include/tl/expected.hpp /usr/share/javascript/chart.js
)

command_package() {
  install_for_package
  command_build
  make_package
}

# Prints the package's path.
make_package() (
  say "Making the Debian package"
  umask 022
  version=$("$PROGRAM" --version)
  version=${version#orderbase }
  maintainer="${DEBFULLNAME:-The Orderbase authors} <${DEBEMAIL:-orderbase@example.org}>"
  package=build/orderbase_${version}_$(dpkg --print-architecture).deb
  rm -rf "$PACKAGE_FOLDER" build/orderbase_*.deb

  DESTDIR=$PWD/$PACKAGE_ROOT cmake --install build/release --prefix /usr >/dev/null
  follow_debian_policy
  write_changelog "$version" "$maintainer"
  write_control_files "$version" "$maintainer"
  dpkg-deb --root-owner-group -Zgzip --build "$PACKAGE_ROOT" "$package" >/dev/null
  echo "$PWD/$package"
)

follow_debian_policy() {
  local share=$PACKAGE_ROOT/usr/share name
  strip --remove-section=.comment --remove-section=.note "$PACKAGE_ROOT/usr/bin/orderbase"
  gzip -9n "$share/man/man1/orderbase.1"
  mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
  rm "$PACKAGE_DOCS/LICENSE"
  install -m 644 packaging/debian/copyright "$PACKAGE_DOCS"
  for name in $(built_in_packages); do
    install -D -m 644 "/usr/share/doc/$name/copyright" "$PACKAGE_DOCS/built-in/$name"
  done
  install -D -m 644 packaging/debian/lintian-overrides "$share/lintian/overrides/orderbase"
}

built_in_packages() {
  dpkg-query --search "${BUILT_IN_FILES[@]}" | cut -d: -f1
}

write_changelog() {
  gzip -9n >"$PACKAGE_DOCS/changelog.gz" <<END
orderbase ($1) unstable; urgency=medium

  * Built from commit $(git describe --always --dirty 2>/dev/null || echo unknown).

 -- $2  $(date --rfc-email)
END
}

write_control_files() {
  local control=$PACKAGE_ROOT/DEBIAN libraries built_in
  install -d "$control"
  install -m 755 packaging/debian/{postinst,prerm,postrm} "$control"
  install -m 644 packaging/debian/conffiles "$control"
  touch "$PACKAGE_FOLDER/debian/control"
  libraries=$(cd "$PACKAGE_FOLDER" && dpkg-shlibdeps -O debian/orderbase/usr/bin/orderbase)
  built_in=$(built_in_packages |
    xargs dpkg-query --show --showformat="\${source:Package} (= \${source:Version}), ")
  cat - packaging/debian/control >"$control/control" <<END
Package: orderbase
Version: $1
Architecture: $(dpkg --print-architecture)
Maintainer: $2
Installed-Size: $(du --summarize --apparent-size --block-size=1K "$PACKAGE_ROOT" | cut -f1)
Depends: ${libraries#*=}, $PACKAGE_DEPENDS
Static-Built-Using: ${built_in%, }
END
  (cd "$PACKAGE_ROOT" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$control/md5sums"
}

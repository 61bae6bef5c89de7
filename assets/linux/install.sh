#!/bin/sh
# Adds this folder's Symscope to your own menu, file associations and ~/.local/bin. The folder must stay where it is.
# Usage: install.sh [--remove]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
command=$HOME/.local/bin/symscope

case ${1:-} in
'')
  if [ -e "$command" ] && [ ! -L "$command" ]; then
    echo "$command exists already. Move it away, and run this again." >&2
    exit 2
  fi
  mkdir -p "$data" "${command%/*}"
  cp -R "$here/share/." "$data"
  ln -sfn "$here/symscope" "$command"
  # A desktop entry escapes twice: once for the argument, and once for the value that holds it.
  program=$(printf '%s' "$here/symscope-desktop" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
  {
    grep -v '^Exec=' "$here/share/applications/symscope.desktop"
    printf 'Exec="%s" %%F\n' "$program"
  } >"$data/applications/symscope.desktop"
  echo "Installed the menu entry and $command."
  # Started from a menu, Electron would fail without a word.
  if [ ! -u "$here/chrome-sandbox" ] && ! unshare --user --map-root-user true 2>/dev/null; then
    echo "This system does not let Electron set up its sandbox. Allow it by running this in $here:"
    echo "  sudo chown root chrome-sandbox && sudo chmod 4755 chrome-sandbox"
  fi
  ;;
--remove)
  (cd "$here/share" && find . -type f) | while read -r file; do rm -f "$data/$file"; done
  [ ! -L "$command" ] || rm "$command"
  ;;
*)
  echo "Usage: install.sh [--remove]" >&2
  exit 2
  ;;
esac
update-mime-database "$data/mime" 2>/dev/null || true
update-desktop-database "$data/applications" 2>/dev/null || true

# shellcheck shell=bash
# What the set-up scripts share.

say() { echo "setup: $*" >&2; }
has() { command -v "$1" >/dev/null; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    say "there is no root here; environment.yml gives the same without it (see docs/building.md)"
    return 1
  fi
}

install_packages() {
  if ! has apt-get; then
    say "this is no Debian or Ubuntu, so nothing is installed; see docs/building.md"
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

find_conda() { command -v micromamba || command -v mamba || command -v conda; }

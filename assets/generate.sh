#!/usr/bin/env bash
# Renders every icon from svg/. Needs rsvg-convert (librsvg2-bin, or Homebrew's librsvg).
set -euo pipefail
cd "$(dirname "$0")"
tmp=$(mktemp -d)
trap 'rm -r "$tmp"' EXIT

render() { rsvg-convert --width "$2" --height "$2" "${@:3}" "svg/$1.svg"; }

# An icns file is a chunk of chunks, each a type, a big-endian length that counts the header, and data.
chunk() {
	printf '%s%b' "$1" "$(printf %08x $(($(wc -c <"$2") + 8)) | sed 's/../\\x&/g')"
	cat "$2"
}

for state in fine paused attention; do
	render $state 32 >tray/$state-panel.png
	render $state 32 --stylesheet svg/template.css >tray/$state-template.png
done

for size in 16 32 48 128; do
	render logo $size >extension/icon-$size.png
done

for entry in ic11:32 ic12:64 ic07:128 ic08:256 ic13:256 ic09:512 ic14:512; do
	size=${entry#*:}
	margin=$((size / 10)) # macOS expects one around an app's tile
	render logo $((size - 2 * margin)) --page-width "$size" --page-height "$size" --left $margin --top $margin >"$tmp/png"
	chunk "${entry%:*}" "$tmp/png"
done >"$tmp/chunks"
chunk icns "$tmp/chunks" >app.icns

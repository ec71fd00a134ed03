#!/bin/sh
# Stands first on a proposer's PATH as `autoresearch-nb`. For `measure`, it leaves a request in a
# file, and waits for the campaign, which is outside the seal, to answer.
[ "$1" = measure ] || exec PYTHON -P -m autoresearch_nb "$@"
case "$2" in
  "") kind=compare ;;
  --profile) kind=profile ;;
  *) echo "Usage: autoresearch-nb measure [--profile]" >&2; exit 2 ;;
esac
box=$(dirname "$0")/..
ask=$(mktemp "$box/$kind-XXXXXXXX") || exit 1
until [ -e "$ask.answer" ]; do
  [ -e "$ask" ] || [ -e "$ask.answer" ] || { echo "The campaign has moved on." >&2; exit 1; }
  sleep 0.1
done
# The answer's first line is the exit status, and the rest is the text to print.
sed 1d "$ask.answer"
exit "$(sed 1q "$ask.answer")"

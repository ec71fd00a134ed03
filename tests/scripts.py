"""Pieces of shell for scripted benchmarks."""

COUNT = 'n=$(($(cat "$AUTORESEARCH_CAMPAIGN/n") + 1)); echo $n > "$AUTORESEARCH_CAMPAIGN/n"'
JITTER = "AUTORESEARCH_SEED % 7 + $$ * 7919 % 11"
BUSY = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"


def counting(project):
    project.write({"n": "0"}, project.folder)
    return project


RANDOM = "$(od -An -N1 -tu1 /dev/urandom)"

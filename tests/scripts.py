"""Pieces of shell for scripted benchmarks."""

COUNT = 'n=$(($(cat "$AUTORESEARCH_CAMPAIGN/n") + 1)); echo $n > "$AUTORESEARCH_CAMPAIGN/n"'
JITTER = "AUTORESEARCH_SEED % 7 + $$ * 7919 % 11"
BUSY = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"


def counting(project):
    project.write({"n": "0"}, project.folder)
    return project


RANDOM = "$(od -An -N1 -tu1 /dev/urandom)"


def play(project, *turns):
    """Each turn is a value for `a`, or values by name, and a reply. Returns the briefs."""
    briefs, turns = [], list(turns)

    def propose(tree, brief):
        briefs.append(brief)
        if not turns:
            return None
        values, reply = turns.pop(0)
        for name, value in (values if isinstance(values, dict) else {"a": values}).items():
            (tree / f"src/{name}.sh").write_text(f"{name}={value}\n")
        return reply

    project.loop(propose)
    return briefs

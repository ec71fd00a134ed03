import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb import CampaignError, InputError
from autoresearch_nb.common.files import digest
from autoresearch_nb.ledger.file import Ledger
from autoresearch_nb.ledger.records import Notice

texts = st.lists(st.text(max_size=30), min_size=2, max_size=5)


def written(folder, notes):
    ledger = Ledger(Path(folder, "ledger.jsonl"))
    ledger.begin_writing(Path(folder, "copy"))
    for note in notes:
        ledger.append(Notice(text=note))
    return ledger.path


@given(texts, st.integers(0))
def test_a_ledger_cut_anywhere_keeps_its_whole_records_and_goes_on(notes, cut):
    with tempfile.TemporaryDirectory() as folder:
        path = written(folder, notes)
        data = path.read_bytes()
        cut %= len(data) + 1
        path.write_bytes(data[:cut])
        ledger, whole = Ledger(path), data[: cut + 1].count(b"\n")
        assert [record.text for record in ledger.read()] == notes[:whole]
        ledger.begin_writing(Path(folder, "copy"))
        ledger.append(Notice(text="next"))
        again = Ledger(path)
        assert [record.text for record in again.read()] == [*notes[:whole], "next"]
        assert not again.fault


@given(texts, st.integers(0))
def test_any_changed_byte_is_noticed(notes, place):
    with tempfile.TemporaryDirectory() as folder:
        path = written(folder, notes)
        data = bytearray(path.read_bytes())
        data[11 + 1 + place % (len(data) - 13)] ^= 1
        path.write_bytes(data)
        ledger = Ledger(path)
        try:
            list(ledger.read())
        except InputError as error:
            assert "version 3" in str(error)
        else:
            assert ledger.fault


def forge(path, edit):
    """Edit the records and mend the chain, as a careful forger would."""
    records, previous, lines = [json.loads(line) for line in path.read_text().splitlines()], "", []
    edit(records)
    for record in records:
        del record["hash"]
        body = json.dumps(record | {"previous": previous}, separators=(",", ":"))[:-1]
        previous = digest(body)
        lines.append(f'{body},"hash":"{previous}"}}\n')
    path.write_text("".join(lines))


@pytest.fixture
def finished(project):
    project.patch(a=50).patch(b=150, stacks=False).finish()
    return project


def test_verify_names_the_first_record_that_was_edited(finished):
    ledger = finished.folder / "ledger.jsonl"
    ledger.write_text(ledger.read_text().replace('"discard"', '"keep"'))
    assert "(experiment 2) does not match its hash" in finished.cli(
        "verify", finished.folder, code=1
    )
    with pytest.raises(CampaignError, match="restore"):
        finished.loop()


@pytest.mark.parametrize(
    ("kind", "path", "value", "message"),
    [
        ("experiment", "trial.verdict.comparison.gain_pct", 50.0, "gain_pct is recorded as 50"),
        ("experiment", "trial.verdict.status", "tentative", "status is recorded"),
        ("experiment", "value", 1.0, "a value that its runs do not"),
        ("experiment", "change.added", 7, "a size that its patch"),
        ("experiment", "change.signs", {"cache": "x"}, "cost flags"),
        ("step", "finding.main.gain_pct", 99.0, "raw runs"),
        ("distilled", "total.main.gain_pct", 99.0, "no step measured"),
    ],
)
def test_verify_recomputes_what_a_mended_chain_would_hide(finished, kind, path, value, message):
    def edit(records):
        *names, last = path.split(".")
        place = next(record for record in records if record["kind"] == kind)
        for name in names:
            place = place[name]
        place[last] = value

    forge(finished.folder / "ledger.jsonl", edit)
    with pytest.raises(CampaignError, match=message):
        finished.campaign.verify()


def test_verify_notices_an_edited_patch_and_a_ledger_cut_short(finished):
    ledger = finished.folder / "ledger.jsonl"
    patch = next((finished.folder / "patches-tried").glob("001-keep-*"))
    patch.write_text(patch.read_text().replace("a=50", "a=51"))
    with pytest.raises(CampaignError, match="experiment 1.*was edited"):
        finished.campaign.verify()
    ledger.write_text("".join(ledger.read_text().splitlines(True)[:2]))
    with pytest.raises(CampaignError, match="no record names"):
        finished.campaign.verify()


def test_a_newer_ledger_is_refused(project):
    project.write({"ledger.jsonl": '{"version":4,"kind":"new"}\n'}, project.folder)
    with pytest.raises(InputError, match="version 4.*Upgrade"):
        project.campaign.status()

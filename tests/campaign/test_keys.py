"""Keys in the project's ignored files reach nothing that is shown, sent on or committed."""

import pytest

from autoresearch_nb.common.keys import keys_in, redact
from autoresearch_nb.git.key_files import keys_of

TOKEN, PASSWORD = "madeUp7Qx41ZkLm90Tt", "correcthorse"
ENV = f"export SHOP_TOKEN='{TOKEN}'\nDATABASE_URL=postgres://shop:{PASSWORD}@db.invalid/shop\nMODE=fast\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", f"\ufeffAPI_KEY={TOKEN} # mine\r\n"),
        (".env.local", f'STRIPE_KEY = "{TOKEN}"'),
        ("secrets.json", f'{{"db": {{"apiKey": "{TOKEN}", "host": "example.invalid"}}}}'),
        ("local.yml", f"password: {TOKEN}\nport: 54321987"),
        ("local_settings.py", f"SECRET_KEY = '{TOKEN}'\nTOKEN = load_token()"),
        (".npmrc", f"//host.invalid/:_authToken={TOKEN}"),
        ("dsn.txt", f"redis://:{TOKEN}@host.invalid"),
    ],
)
def test_a_key_is_found_in_each_usual_kind_of_file(name, text):
    assert keys_in(name, text) == {TOKEN}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize(
    "line",
    [
        f"CONN=Server=db.invalid;User Id=sa;Password={TOKEN};",
        f"API_KEYS={TOKEN[::-1]},{TOKEN}",
        f"DB_PWD={PASSWORD}",
        f"MONGO=mongodb://shop:p@{PASSWORD}@db.invalid/shop",
        f'SIGNING_KEY="{TOKEN[::-1]}\n{TOKEN}"',
        f'JWT_SECRET="ab\\"{TOKEN}"',
        f"STRIPE={TOKEN}",
    ],
)
def test_no_part_of_a_key_is_left_however_the_file_was_typed_and_saved(tmp_path, line, encoding):
    (tmp_path / ".env").write_text(f"# clé\n{line}\nMODEL=gpt-4o-2024-08-06\n", encoding)
    known = sorted(keys_of(tmp_path / ".env"), key=len, reverse=True)
    shown = redact(f"{line} {line!r} gpt-4o-2024-08-06", known)
    assert not holds_key(shown) and shown.endswith("gpt-4o-2024-08-06")


def test_ordinary_settings_and_data_hold_none():
    assert not keys_in(
        ".env", "SORT_KEY=created_at\nTOKEN_FILE=/etc/token\nUSE_AUTH=true\nAPI_KEY="
    )
    assert not keys_in("rows.json", '[{"key": "a81f30c2d9", "token": "because"}]')


@pytest.fixture
def keyed(project):
    project.commit(
        {".gitignore": ".env\n", "tests/check.sh": ". src/a.sh; cat .env; [ $a = 100 ]\n"}
    )
    project.write({".env": ENV})
    return project.configure(script="cat .env")


def holds_key(text):
    return TOKEN in text or PASSWORD in text


def test_a_campaign_shows_them_nowhere(keyed, tmp_path):
    seen = []

    def propose(tree, brief):
        seen.extend([brief, (tree / ".env").read_text()])
        (tree / "src/a.sh").write_text(f"a={len(seen)}\n")
        return "Lower a"

    assert keyed.set(budget__max_iterations=1).loop(propose) == ["checks_failed"]
    assert "MODE=fast" in seen[1] and "MODE=fast" in seen[2] and not holds_key("".join(seen))
    keyed.cli("run", keyed.folder)
    files = [p for p in keyed.folder.rglob("*") if p.is_file()]
    assert not [p for p in files if holds_key(p.read_text(errors="replace"))]


def test_compare_shows_them_nowhere(keyed, tmp_path):
    keyed.commit({"src/a.sh": "a=50\n"})
    flags = ["--campaign", keyed.folder, "--fail-on-loss", 2, "--markdown", tmp_path / "out.md"]
    said = (
        keyed.cli("compare", "HEAD~1", "HEAD", *flags, code=3) + (tmp_path / "out.md").read_text()
    )
    assert said.count("MODE=fast") == 2 and not holds_key(said)


def test_share_lists_what_it_copies_and_leaves_keys_behind(project):
    files = {".env": ENV, "local.env": ENV, "rows.csv": "1", "row": "unused"}
    project.configure(script="# os.environ, rows.csv and local.env").write(files, project.folder)
    said = project.cli("share", project.folder, "speed")
    copied = sorted(path.name for path in (project.root / "speed").iterdir())
    assert copied == ["bench.sh", "campaign.toml", "rows.csv"] and all(n in said for n in copied)
    assert "local.env holds a key" in said


def test_share_refuses_a_config_that_holds_a_key(project):
    project.set(checks=[f"API_TOKEN={TOKEN} true"])
    assert "campaign.toml holds a key" in project.cli("share", project.folder, "speed", code=2)
    assert not (project.root / "speed").exists()


@pytest.mark.parametrize("flags", [[], ["--to", "old"]])
def test_an_archive_is_ignored_by_git(project, flags):
    project.write({".env": ENV}, project.folder)
    project.patch(a=50).loop()
    project.cli("archive", project.folder, *flags)
    assert project.git("status", "--porcelain") == ""

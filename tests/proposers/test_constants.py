import pytest

from autoresearch_nb.common.errors import InputError
from autoresearch_nb.config.settings import Parameter
from autoresearch_nb.proposers.constants import set_constant
from notebooks import notebook, sources

FILES = {
    "a.yaml": "# Mine\nlr: 1\nencoder:\n  lr: VALUE  # é\ndecoder:\n  lr: 3\n",
    "flow.yml": "decoder: {lr: 3}\nencoder: {units: [1, 2], lr: &rate VALUE}\nother: *rate\n",
    "a.json": '{\n\t"decoder": {"lr": 3},\n\t"encoder": {"lr":VALUE, "é": "\\/"}\n}',
    "flat.json": '{"encoder.lr": VALUE, "lr": 1}',
    "a.toml": "lr = 1\n[decoder]\nlr = 3\n\n[encoder]  # Mine\nlr   = VALUE  # é\n",
    "inline.toml": "encoder = { units = 2, lr = VALUE }\ndecoder.lr = 3\n",
}


def changed(folder, file, text, name, value):
    (folder / file).write_bytes(text.encode())
    assert set_constant(folder, Parameter(file=file, name=name, choices=[value]), value)
    return (folder / file).read_bytes().decode()


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("file", FILES)
def test_only_the_nested_value_changes(tmp_path, file, saved):
    before, after = (saved(FILES[file].replace("VALUE", value)) for value in ("2e-3", "1.0e-05"))
    assert changed(tmp_path, file, before, "encoder.lr", 1e-5) == after


def test_a_list_is_entered_by_position(tmp_path):
    text = "layers:\n- units: 1\n- units: 2\n"
    assert changed(tmp_path, "a.yaml", text, "layers.1.units", 7) == text.replace("2", "7")


@pytest.mark.parametrize("name", ["encoder", "encoder.rate"])
@pytest.mark.parametrize("file", ["a.yaml", "a.toml"])
def test_a_key_with_no_plain_value_is_refused(tmp_path, file, name):
    with pytest.raises(InputError, match="nested key in full"):
        changed(tmp_path, file, FILES[file].replace("VALUE", "2"), name, 1)


def test_the_parameters_cell_comes_first(tmp_path):
    text = notebook("scale = False  # Mine", "fit(\n    scale=scale,\n)")
    edited = changed(tmp_path, "n.ipynb", text, "scale", True)
    assert sources(edited) == ["scale = True  # Mine", "fit(\n    scale=scale,\n)"]


@pytest.mark.parametrize("file", ["a.yaml", "a.toml"])
def test_a_file_that_does_not_parse_is_refused_with_its_line(tmp_path, file):
    with pytest.raises(InputError, match="(?s)cannot be read.*line 1"):
        changed(tmp_path, file, "```\n" + FILES[file], "encoder.lr", 1)

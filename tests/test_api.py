import json
import re

from helpers import DATA
from surface import surface


def test_every_released_name_flag_and_argument_still_stands():
    released, today = json.loads((DATA / "version-1/surface.json").read_text()), surface()
    eased = {name for name, was in released.items() if was == "required" and name in today}
    changed = {n: today.get(n) for n in released.keys() - eased if today.get(n) != released[n]}
    assert len(released) > 100 and changed == {}
    callables = {re.split("[ (]", name)[0] for name in released}
    demands = [name for name, now in today.items() if now == "required" and name not in released]
    assert [name for name in demands if re.split("[ (]", name)[0] in callables] == []

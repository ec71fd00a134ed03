"""A proposer with no model: experiment N makes the change on line N of changes.txt."""

import ast
import json
import operator
import re
import sys
from pathlib import Path

CHANGES = Path(__file__).with_name("changes.txt").read_text().splitlines()
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "=": lambda _, new: new}


def changed(source, change):
    """The source after a change such as `WIDTH * 2`, and that change in words."""
    name, sign, operand = change.split()
    setting = re.search(rf"(?m)^{name} = (\S+)", source)
    old = ast.literal_eval(setting[1])
    new = type(old)(OPERATORS[sign](old, ast.literal_eval(operand)))
    written = f"{new:.4g}" if type(new) is float and new % 1 else repr(new).replace("'", '"')
    start, end = setting.span(1)
    return source[:start] + written + source[end:], f"{name} from {setting[1]} to {written}"


if __name__ == "__main__":
    asked = re.match(r"# Experiment (\d+)", sys.stdin.read())
    reply = {"complete": True, "cost_usd": 0}
    if asked and int(asked[1]) <= len(CHANGES):
        file = Path("train.py")
        source, description = changed(file.read_text(), CHANGES[int(asked[1]) - 1])
        file.write_text(source)
        reply = {"description": description, "cost_usd": 0}
    print(json.dumps(reply))

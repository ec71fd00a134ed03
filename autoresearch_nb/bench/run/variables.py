"""The variables of a sealed command, without its keys."""

import re
from collections.abc import Collection, Mapping

from ...common.keys import may_be_key, without_password

GIT_SETTING = re.compile(r"GIT_CONFIG_(?:KEY|VALUE)_\d+")
SECRET_GIT_SETTING = re.compile(r"(?i)extraheader|password|token|^credential\.|://[^/]*@")


def without_keys(env: Mapping[str, str], needed: Collection[str]) -> dict[str, str]:
    """The variables without those that may be keys, unless they are `needed`.

    An address stays, without its password. If it went, its tool would use another server in
    silence.
    """
    kept = {}
    for name, value in env.items():
        if name in needed:
            kept[name] = value
        elif not (GIT_SETTING.fullmatch(name) or may_be_key(name, value)):
            kept[name] = without_password(value)
    return kept | _git_settings(env, needed)


def _git_settings(env: Mapping[str, str], needed: Collection[str]) -> dict[str, str]:
    """The variables for those of git's settings that hold no secret.

    They are numbered anew, since git fails unless all GIT_CONFIG_COUNT of them are there.
    """
    if not (count := env.get("GIT_CONFIG_COUNT", "")).isdecimal():
        return {}
    found: dict[str, str] = {}
    kept = 0
    for index in range(min(int(count), len(env))):
        key, value = (env.get(f"GIT_CONFIG_{part}_{index}", "") for part in ("KEY", "VALUE"))
        if f"GIT_CONFIG_VALUE_{index}" in needed or not SECRET_GIT_SETTING.search(f"{key} {value}"):
            found |= {f"GIT_CONFIG_KEY_{kept}": key, f"GIT_CONFIG_VALUE_{kept}": value}
            kept += 1
    return found | {"GIT_CONFIG_COUNT": str(kept)}

"""What programs can call: commands with their flags, and Python names with their arguments."""

import inspect

import typer

import autoresearch_nb
from autoresearch_nb import widgets
from autoresearch_nb.cli.app import app


def surface():
    found = {}
    for name, command in typer.main.get_command(app).commands.items():
        for position, parameter in enumerate(command.params):
            flags = [option for option in parameter.opts if option.startswith("-")]
            for flag in flags or [f"argument {position}"]:
                found[f"{name} {flag}"] = (
                    "required" if parameter.required else str(parameter.default)
                )
    public = {name: getattr(autoresearch_nb, name) for name in autoresearch_nb.__all__}
    campaign = autoresearch_nb.Campaign
    public |= {f"Campaign.{n}": getattr(campaign, n) for n in vars(campaign) if n[0] != "_"}
    for name, thing in (public | {"widgets.plan_form": widgets.plan_form}).items():
        found[name] = "exists"
        if inspect.isroutine(thing):
            for position, p in enumerate(inspect.signature(thing).parameters.values()):
                place = "" if p.kind == p.KEYWORD_ONLY else f" at {position}"
                found[f"{name}({p.name}{place})"] = (
                    "required" if p.default is p.empty else repr(p.default)
                )
    return found

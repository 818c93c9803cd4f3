"""Stand-ins for what chooses settings from outside the code: a command line, Streamlit's widgets, a W&B sweep."""

import math
import re

from mercer_checks.checklist.models import Axis
from mercer_checks.checklist.static.libraries import files, searching
from mercer_checks.checklist.static.operations import scores, subscripts, text
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import is_constant, is_number
from mercer_checks.checklist.static.state.machine import Call, Handlers, Machine, Raised
from mercer_checks.checklist.static.state.objects import Function, Utility
from mercer_checks.checklist.static.state.values import Fields, Unknown, Value

ARGPARSE = Handlers()
STREAMLIT = Handlers()
WANDB = Handlers()

SETTINGS = re.compile(r"(yaml|json|toml|tomli|tomllib|omegaconf\.OmegaConf)\.(safe_|full_)?loads?")
_PICKS_MODEL = re.compile(r"(\w+_)?(model|algo|algorithm|clf|classifier|estimator|method|regressor)(_name|_type)?")
_MODES = ("mode", "action", "command", "task", "stage", "step")


@ARGPARSE("ArgumentParser OptionParser")
def _parser(call: Call) -> Value:
    return Utility("parser", call.name, {"defaults": Fields()})


@ARGPARSE("add_subparsers add_parser add_argument_group add_mutually_exclusive_group")
def _part(call: Call) -> Value:
    if isinstance(name := call.kwargs.get("dest"), str):
        call.args[0].params["defaults"][name] = Unknown()
    return call.args[0]


@ARGPARSE("add_argument add_option")
def _add_argument(call: Call) -> Value:
    name, value = argument(call.shifted())
    call.args[0].params["defaults"][name] = value


def argument(call: Call) -> tuple[str, Value]:
    """An argument has its default, or may be anything that it accepts. One that picks the model picks the SVM."""
    flags = [flag for flag in call.args if isinstance(flag, str)] or [""]
    name = call.kwargs.get("dest") or min(flags, key=lambda flag: not flag.startswith("--")).lstrip("-").replace(
        "-", "_"
    )
    action, choices = call.kwargs.get("action"), call.kwargs.get("choices")
    unset = join(choices) if isinstance(choices, list | tuple) else Unknown(primary=True)
    if action in ("store_true", "store_false"):
        unset = action == "store_false"
    value, machine = call.kwargs.get("default", unset), call.machine
    if isinstance(value, str) and isinstance(parse := call.kwargs.get("type"), Function):
        value = machine.call(parse, [value])
    machine.has_options = True
    if (machine.options_open or getattr(value, "primary", False)) and (svm := _svm_for(machine, name, choices)):
        return name, [svm] if "nargs" in call.kwargs else svm
    if machine.options_open and (value is None or isinstance(value, bool) or (choices and name in _MODES)):
        return name, Unknown(primary=True)
    return name, value


def _svm_for(machine: Machine, option: Value, choices: Value = None) -> str | None:
    """The value with which an option that picks the model picks the SVM."""
    offered = choices if isinstance(choices, list | tuple) else sorted(machine.svm_names, reverse=True)
    svms = (each for each in offered if re.search("(?i)sv[mcr]", str(each)))
    return next(svms, None) if offered is choices or _PICKS_MODEL.fullmatch(str(option)) else None


def settings(call: Call) -> Value:
    """`load` of YAML, JSON or TOML. NotImplemented unless it reads the project's settings."""
    machine = call.machine
    language = next((each for each in ("json", "toml") if each in call.path.partition(".")[0]), "yaml")

    def read(key: Value, value: Value, depth: int = 0) -> Value:
        machine.spend(1)
        if isinstance(value, dict) and depth < 9:
            items = {name: read(name, item, depth + 1) for name, item in value.items()}
            return Fields(items) if "OmegaConf" in call.path else items
        return (machine.options_open and isinstance(value, str) and _svm_for(machine, key)) or value

    if (held := machine.settings(files.name_of(call.get(0)), language)) is None:
        return NotImplemented
    machine.has_options = True
    return read("", held)


def typer_option(call: Call) -> Value:
    default = call.get(0, "default", default=...)
    return Unknown(primary=True) if default is ... else default


@ARGPARSE("set_defaults")
def _set_defaults(call: Call) -> Value:
    defaults = call.args[0].params["defaults"]
    for name, value in call.kwargs.items():  # each subcommand sets its own
        defaults[name] = join([defaults.get(name), value])


@ARGPARSE("parse_args parse_known_args")
def _parse_args(call: Call) -> Value:
    defaults = call.args[0].params["defaults"]
    return defaults if (call.args[0].name, call.name) == ("ArgumentParser", "parse_args") else (defaults, [])


def streamlit(call: Call) -> Value:
    """Whatever is no widget shows its arguments, and gives a container that has the same methods."""
    if call.name in STREAMLIT:
        return STREAMLIT[call.name](call)
    text.show(call.machine, [*call.args, *call.kwargs.values()])
    return Unknown(path="streamlit")


@STREAMLIT("selectbox radio select_slider segmented_control pills")
def _one_of(call: Call) -> Value:
    """Every option is some user's choice. Of numbers one will do: a person who moves a dial runs no search."""
    options = subscripts.items_of(call.machine, call.get(1, "options"))
    if not options:
        return Unknown()
    return call.kwargs.get("value", options[0]) if all(map(is_number, options)) else join(options)


@STREAMLIT("multiselect")
def _some_of(call: Call) -> Value:
    return call.get(1, "options")


@STREAMLIT("slider number_input")
def _number(call: Call) -> Value:
    value = call.get(3, "value", default=call.get(1, "min_value"))
    return value if is_number(value) else Unknown()


@STREAMLIT("file_uploader text_input text_area checkbox toggle button form_submit_button")
def _input(call: Call) -> Value:
    return Unknown(primary=True)


@STREAMLIT("stop")
def _stop(call: Call) -> Value:
    raise Raised("SystemExit")


def wandb_config(machine: Machine) -> Fields:
    config: Fields = machine.remember("wandb config", Fields)
    return config


@WANDB("init")
def _init(call: Call) -> Value:
    config, given = wandb_config(call.machine), call.kwargs.get("config")
    for name, value in given.items() if isinstance(given, dict) else ():
        config.setdefault(name, value)  # a sweep overrides these
    return Unknown(path="wandb")


@WANDB("log")
def _log(call: Call) -> Value:
    text.show(call.machine, call.args)
    if isinstance(call.get(0), dict):
        call.machine.remember("wandb log", dict).update(call.args[0])


@WANDB("sweep")
def _sweep(call: Call) -> Value:
    return Utility("sweep", call.name, {"plan": call.get(0, "sweep")})


@WANDB("agent")
def _agent(call: Call) -> Value:
    machine, sweep = call.machine, call.get(0, "sweep_id")
    plan = sweep.params.get("plan") if isinstance(sweep, Utility) else None
    config, logged = wandb_config(machine), machine.remember("wandb log", dict)
    if not isinstance(plan, dict) or not isinstance(plan.get("parameters"), dict):
        plan = {"parameters": {"C": None, "gamma": None}}
    config.update({name: _swept(given) for name, given in plan["parameters"].items()})
    logged.clear()
    machine.call(call.get(1, "function"), [])
    goal = plan["metric"].get("name") if isinstance(plan.get("metric"), dict) else None
    scores.compare(machine, logged.get(goal, logged))
    config.clear()


def _swept(given: Value) -> Value:
    if not isinstance(given, dict):
        return Unknown(axis=Axis(spacing="unknown"))
    if "value" in given:
        return given["value"]
    if isinstance(values := given.get("values"), list | tuple) and is_constant(values):
        return Unknown(axis=Axis(tuple(values)))
    ends: list[Value] = [given.get("min"), given.get("max")]
    name = str(given.get("distribution"))
    if name.endswith("log_uniform"):  # its ends are exponents
        ends = [math.exp(min(end, 600)) if is_number(end) else end for end in ends]
    return searching.distribution(*ends, log="log" in name)

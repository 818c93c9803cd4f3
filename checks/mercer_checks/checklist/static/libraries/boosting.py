"""Stand-ins for the interfaces that XGBoost and LightGBM have of their own."""

from dataclasses import replace

from mercer_checks.checklist.events import CrossValidation
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.sklearn_facts import UNKNOWN, Facts
from mercer_checks.checklist.static.libraries import fitting
from mercer_checks.checklist.static.operations import emitting, rows
from mercer_checks.checklist.static.state.machine import Call, Handlers
from mercer_checks.checklist.static.state.marks import Result
from mercer_checks.checklist.static.state.objects import Estimator
from mercer_checks.checklist.static.state.values import Unknown, Value

FUNCTIONS = Handlers()


@FUNCTIONS("DMatrix QuantileDMatrix Dataset Pool")
def _matrix(call: Call) -> Value:
    return rows.as_table(call.machine, call.get(0, "data")).but(frame=False)


@FUNCTIONS("train")
def _train(call: Call) -> Value:
    params = call.get(0, "params")
    settings = {key: value for key, value in params.items() if isinstance(key, str)} if isinstance(params, dict) else {}
    booster, table = Estimator("Booster", Facts("predictor"), settings), call.get(1, "dtrain", "train_set")
    watched = {"evals": call.get(3, "evals", "valid_sets")}
    return fitting.method(replace(call, name="fit", args=[booster, table, table], kwargs=call.kwargs | watched))


@FUNCTIONS("cv")
def _cross_validate(call: Call) -> Value:
    machine, folds = call.machine, call.get(3, "nfold", default=3)
    data, id = emitting.data(machine, rows.as_table(machine, call.get(1, "dtrain", "train_set"))), machine.new_id()
    partitions = folds if isinstance(folds, int) else None
    machine.emit(
        CrossValidation(call.place, id, Model("Booster", "predictor"), data, None, None, partitions, (UNKNOWN,))
    )
    return Unknown(frozenset({Result(id)}))

"""trend_first_nonfinite: what is an origin, and what only looks like one."""

import json
from math import inf, nan

import pytest
from builders import tensor, write_debug, write_dump, write_monitor, write_monitor_v2
from support import REFERENCE, SAMPLES, connect, loaded, needs_reference, rows, value

FINITE = tensor()
NAN = tensor(nan, Max=nan, Min=nan, Mean=nan)
INF = tensor(inf, Max=inf, Mean=inf)
MASK = tensor(inf, Max=0.0, Min=-inf, Mean=-inf)
MASKED = tensor(inf, Max=3.5, Min=-inf, Mean=-inf)
LOGS = tensor(inf, Max=-0.25, Min=-inf, Mean=-inf)
WIDE = tensor(inf, Max=3e38, Min=-3e38)
OVERFLOW = ("Torch.exp.0.forward", [FINITE], INF)


def dump(*calls):
    """Each call is (key, inputs, output), with perhaps more members."""
    return {
        key: {"input_args": inputs, "output": [output]} | dict(*more)
        for key, inputs, output, *more in calls
    }


def onsets(path, columns="rank, op"):
    return rows(loaded(path), f"SELECT {columns} FROM trend_first_nonfinite()")


def test_origin_leads_and_the_other_ranks_follow():
    origin, *others = onsets(
        SAMPLES / "nan-run", "rank, step, seq, op, name, module, source, cause"
    )
    assert origin == (
        *(2, 1, 48, "Functional.linear.7.forward", "Functional.linear.7.forward.output.0"),
        "Module.layers.1.mlp.fc2.Linear.forward.0",
        "/home/user/train/model.py:29: return self.fc2(F.gelu(self.fc1(x)))",
        "made an infinity from finite inputs",
    )
    assert [row[:4] for row in others] == [
        (rank, 1, 127, "Distributed.all_reduce.0.forward") for rank in (0, 1, 3)
    ]
    assert all("from another rank" in row[-1] for row in others)


@needs_reference
def test_origin_is_the_one_that_msprobe_names():
    case = REFERENCE / "compare" / "overflow"
    expected = json.loads((case / "expected" / "step0" / "anomaly.json").read_text())
    ((rank, (found,)),) = expected.items()
    assert onsets(case / "target", "'rank_' || rank, op")[0] == (rank, found["op_name"])


HARMLESS = {
    "overflowed norm": [("Torch.mul.0.forward", [FINITE], WIDE)],
    "masked scores": [
        ("Tensor.masked_fill.0.forward", [FINITE], MASKED),
        ("Functional.softmax.0.forward", [MASKED], FINITE),
    ],
    "mask that is yet to be used": [
        ("Torch.full.0.forward", [], tensor(inf, Max=-inf, Min=-inf)),
        ("Torch.triu.0.forward", [tensor(inf, Max=-inf, Min=-inf)], MASK),
    ],
    "mask from a module": [("Module.mask.Causal.forward.0", [FINITE], MASK)],
    "mask from a logarithm": [
        ("Torch.log.0.forward", [FINITE], MASK),
        ("Tensor.__add__.0.forward", [FINITE, MASK], MASKED),
        ("Functional.softmax.0.forward", [MASKED], FINITE),
    ],
    "two masks that look alike": [
        ("Torch.log.0.forward", [FINITE], MASK),
        ("Torch.log.1.forward", [FINITE], MASK),
        ("Functional.softmax.0.forward", [MASK], FINITE),
        ("Functional.softmax.1.forward", [MASK], FINITE),
    ],
    "padding for a minimum": [
        ("Tensor.masked_fill_.0.forward", [FINITE], INF),
        ("Torch.min.0.forward", [INF], FINITE),
    ],
    "fresh buffer": [
        ("Torch.empty_like.0.forward", [FINITE], NAN),
        ("Tensor.view.0.forward", [NAN], NAN),
        ("Module.pool.Buffers.forward.0", [FINITE], NAN),
        ("Distributed.all_gather_into_tensor.0.forward", [NAN, FINITE], FINITE),
    ],
    "old buffer": [
        ("Tensor.__getitem__.0.forward", [NAN], NAN),
        ("Tensor.__setitem__.0.forward", [NAN, FINITE], NAN),
        ("Torch.baddbmm.0.forward", [NAN, FINITE], FINITE),
    ],
}


@pytest.mark.parametrize("calls", HARMLESS.values(), ids=HARMLESS)
def test_harmless_value_is_no_origin_and_hides_none(run, calls):
    assert onsets(write_dump(run, dump(*calls))) == []
    assert onsets(write_dump(run, dump(*calls, OVERFLOW))) == [(0, OVERFLOW[0])]


ORIGINS = {
    "logarithm of zero": (
        [("Torch.log.0.forward", [FINITE], LOGS), ("Torch.mul.0.forward", [LOGS, FINITE], NAN)],
        ("Torch.log.0.forward", "made an infinity from finite inputs"),
    ),
    "logarithm that ends the dump": (
        [("Torch.log.0.forward", [FINITE], LOGS)],
        ("Torch.log.0.forward", "made an infinity from finite inputs"),
    ),
    "logarithm among the uses of a mask": (
        [
            ("Torch.log.0.forward", [FINITE], MASK),
            ("Torch.log.1.forward", [FINITE], LOGS),
            ("Functional.softmax.0.forward", [MASK], FINITE),
            ("Torch.mul.0.forward", [LOGS, FINITE], NAN),
        ],
        ("Torch.log.1.forward", "made an infinity from finite inputs"),
    ),
    "logarithm whose taker was not dumped": (
        [("Module.a.Log.forward.0", [FINITE], LOGS), ("Module.b.Linear.forward.0", [NAN], NAN)],
        ("Module.a.Log.forward.0", "made an infinity from finite inputs"),
    ),
    "row that is all masked": (
        [
            ("Tensor.masked_fill.0.forward", [FINITE], MASKED),
            ("Functional.softmax.0.forward", [MASKED], NAN),
        ],
        (
            "Functional.softmax.0.forward",
            "made a NaN from inputs that are finite but for a -inf mask",
        ),
    ),
    "cast into a fresh buffer": (
        [("Tensor.copy_.0.forward", [NAN, WIDE], INF)],
        ("Tensor.copy_.0.forward", "made an infinity from finite inputs"),
    ),
    "nested input": (
        [("Tensor.to.0.forward", [NAN], NAN), ("Torch.cat.0.forward", [[FINITE, NAN]], NAN)],
        ("Torch.cat.0.forward", "was given a NaN by something that was not recorded"),
    ),
    "negative gradient": (
        [("Torch.div.0.backward", [FINITE], LOGS), ("Torch.relu.0.backward", [LOGS], FINITE)],
        ("Torch.div.0.backward", "made an infinity from finite inputs"),
    ),
}


@pytest.mark.parametrize(("calls", "expected"), ORIGINS.values(), ids=ORIGINS)
def test_origin_and_its_cause(run, calls, expected):
    assert onsets(write_dump(run, dump(*calls)), "op, cause") == [expected]


def test_backward_call_has_the_line_of_its_forward(run):
    calls = ("Torch.sqrt.0.forward", [FINITE], FINITE), ("Torch.sqrt.0.backward", [FINITE], INF)
    frames = [
        "File /env/site-packages/torch/_tensor.py, line 5, in sqrt, \n return f(x)",
        "File /my/torch/net.py, line 12, in forward, \n y = x.sqrt()",
    ]
    write_dump(run, dump(*calls), stack={calls[0][0]: frames})
    assert onsets(run, "op, source") == [(calls[1][0], "/my/torch/net.py:12: y = x.sqrt()")]


@pytest.mark.parametrize(
    ("stack", "line"),
    [
        ('["File /a/msprobe/x.py, line 1, in f, \\n g()"]', "/a/msprobe/x.py:1: g()"),
        ('["just text"]', "just text"),
        ("[]", None),
        ("no JSON", None),
        (None, None),
    ],
)
def test_source_of_an_odd_stack(stack, line):
    assert value(connect(), "SELECT trend_source(?)", stack) == line


def test_modules_alone_narrow_it_to_the_one_around_the_operator(run):
    inner, outer = "Module.mlp.fc2.Linear.forward.0", "Module.mlp.MLP.forward.0"
    write_dump(run, dump((inner, [INF], NAN), (outer, [FINITE], NAN)), construct={inner: outer})
    assert onsets(run, "op, module, name") == [(outer, outer, f"{inner}.input.0")]


def test_weight_that_was_already_nan_is_named(run):
    api, module = "Functional.linear.0.forward", "Module.fc.Linear.forward.0"
    calls = (api, [FINITE, NAN], NAN), (module, [FINITE], NAN, {"parameters": {"weight": NAN}})
    write_dump(run, dump(*calls), construct={api: module})
    assert onsets(run, "op, name, cause") == [
        (api, f"{module}.parameters.weight", "already had a NaN in a parameter")
    ]


def test_later_stage_of_a_pipeline_is_no_origin_though_its_entry_is_earlier(run):
    write_dump(run, dump(("Distributed.recv.0.forward", [NAN], INF)), process="rank0")
    write_dump(run, dump(("Torch.abs.0.forward", [FINITE], FINITE), OVERFLOW), process="rank1")
    assert onsets(run) == [(1, OVERFLOW[0]), (0, "Distributed.recv.0.forward")]


def test_collective_is_the_origin_where_no_rank_is(run):
    for rank in range(2):
        write_dump(run, dump(("Distributed.all_reduce.0.forward", [WIDE], INF)), 0, f"rank{rank}")
    assert onsets(run, "rank, cause GLOB '*overflowed*'") == [(0, 1), (1, 0)]


def test_options_look_past_an_overflow_that_the_loss_scaler_undid(run):
    write_dump(run, dump(OVERFLOW), step=0)
    write_dump(run, dump(("Torch.div.0.forward", [FINITE], NAN)), step=5)
    query = "SELECT step, op FROM trend_first_nonfinite(?)"
    db = loaded(run)
    assert rows(db, query, None) == [(0, OVERFLOW[0])]
    assert rows(db, query, '{"steps": "1-"}') == [(5, "Torch.div.0.forward")]
    assert rows(db, query, '{"ranks": 1}') == []


def test_flag_of_the_task_nan_check(run):
    data = {"Torch.abs.0.forward": {"is_nan": 0}, "Torch.div.0.forward": {"is_nan": 1}}
    assert onsets(write_dump(run, data, task="nan_check")) == [(0, "Torch.div.0.forward")]


def test_operator_outranks_a_value_saved_for_debugging(run):
    write_debug(run, {"loss.0.debug": NAN})
    assert onsets(run) == [(0, "loss.0.debug")]
    write_dump(run, dump(("Torch.abs.0.forward", [FINITE], FINITE), OVERFLOW))
    assert onsets(run) == [(0, OVERFLOW[0])]


HEADER = "vpp_stage,name,step,micro_step,norm,max,min,nans,shape"
CELLS = {
    "fine": "1,1,-1,0,[2]",
    "nan": "nan,nan,nan,2,[2]",
    "no tensor": "nan,nan,nan,nan,nan",
    "mask": "inf,0,-inf,0,[2]",
    "wide": "inf,6e4,-6e4,0,[2]",
}


def monitor(run, metric, *states, rank=0):
    """Each state is (name, kind of value), with perhaps a micro-step."""
    lines = [f"0,{name},3,{sum(micro)},{CELLS[kind]}" for name, kind, *micro in states]
    write_monitor(run, *lines, header=HEADER, file=f"{metric}_0-9.csv", rank=rank)


def test_monitor_rows_that_are_no_origin(run):
    monitor(run, "actv", ("attn.input_1", "mask"), ("attn.output", "wide"))
    monitor(run, "actv_grad", ("embed.input", "no tensor"))
    assert onsets(run) == []


def test_monitored_backward_of_one_micro_batch_precedes_the_forward_of_the_next(run):
    monitor(run, "actv", ("a.output", "fine"), ("b.output", "fine"), ("a.output", "nan", 1))
    monitor(run, "actv_grad", ("b.input", "nan"), ("b.output", "fine"), ("a.output", "nan"))
    assert onsets(run, "metric, op, module") == [("actv_grad", "b.input", "b")]


def test_monitored_gradient_is_that_of_the_last_parameter_and_precedes_the_reduction(run):
    for rank, state in enumerate(["fine", "nan"]):
        states = ("a.weight", state), ("b.weight", state), ("c.weight", "fine")
        monitor(run, "grad_unreduced", *states, rank=rank)
        monitor(run, "grad_reduced", ("a.weight", "nan"), ("b.weight", "nan"), rank=rank)
    assert onsets(run, "rank, metric, op") == [
        (1, "grad_unreduced", "b.weight"),
        (0, "grad_reduced", "b.weight"),
    ]


def test_monitor_v2_tells_a_gradient_that_a_module_was_given(run):
    lines = "-1,0,fc.grad_input.0,backward,nan,nan", "-1,0,fc.grad_output.0,backward,nan,nan"
    write_monitor_v2(run, "module", *lines, columns="max,min")
    assert onsets(run, "op, module, cause GLOB 'was given*'") == [("fc.grad_output.0", "fc", 1)]

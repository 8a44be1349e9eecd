"""The limits on a model."""

import pickle
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper

import opweave
from helpers import parse_model, raises, run
from models import LOCAL, LOOP, parse_with_functions

MIB = 1 << 20
FILL = "(int64[1] n) => (y) { [fill] big = ConstantOfShape(n) y = ReduceSum<keepdims = 0>(big) }"


def nested_branches(depth):
    """Written as bytes, because Python's protobuf refuses deep messages."""

    def field(number, content):
        size, header = len(content), [number << 3 | 2]
        while size >= 128:
            header.append(size & 127 | 128)
            size >>= 7
        return bytes([*header, size]) + content

    leaf = helper.make_graph([], "", [], [helper.make_empty_tensor_value_info("c")])
    node = helper.make_node("If", ["c"], ["y"], else_branch=leaf).SerializeToString()
    branch = onnx.AttributeProto(name="then_branch", type=onnx.AttributeProto.GRAPH).SerializeToString()
    rest = helper.make_graph([], "", [], [helper.make_empty_tensor_value_info("y")]).SerializeToString()
    graph = leaf.SerializeToString()
    for _ in range(depth):
        graph = field(1, node + field(5, branch + field(6, graph))) + rest
    return parse_model("(bool c) => () {}").SerializeToString() + field(7, graph)


def doubling_functions(levels, name="x"):
    functions = "".join(
        f"{LOCAL} F{level} (x) => (y) {{ t = local.F{level - 1}(x) y = local.F{level - 1}(t) }}"
        for level in range(1, levels + 1)
    )
    return parse_with_functions(f"""(float x) => (y) {{ [top] y = local.F{levels}(x) }} {functions}
        {LOCAL} F0 (x) => (y) {{ [{name}] y = Neg(x) }}""")


@pytest.mark.parametrize(("depth", "limits"), [(100, None), (1000, opweave.Limits(nesting=1000))])
def test_subgraphs_nest_up_to_the_limit(depth, limits):
    assert opweave.Session(nested_branches(depth), limits=limits).run(None, {"c": True}) == [True]
    for more in (1, 4, 5, 6, 3000):
        with raises(f"nested over the limit of {depth} levels"):
            opweave.Session(nested_branches(depth + more), limits=limits)


def test_functions_expand_up_to_the_limit():
    # 8 nodes that compute, and 14 calls.
    model = doubling_functions(3)
    assert opweave.Session(model, limits=opweave.Limits(inlined_nodes=22)).run(None, {"x": 2.0}) == [2]
    with raises(
        "node 'top' (F3): node that computes 'y' (F2): the functions expand to over the limit of 21 nodes"
    ):
        opweave.Session(model, limits=opweave.Limits(inlined_nodes=21))
    with raises("nested over the limit of 3 levels"):
        opweave.Session(model, limits=opweave.Limits(nesting=3))


def test_bombs_are_refused_in_a_process_with_little_memory(tmp_path):
    doubling = "".join(f"v{step + 1} = Concat<axis = 0>(v{step}, v{step}) " for step in range(50))
    sparse = parse_model("() => (w) {}")
    one = onnx.numpy_helper.from_array
    sparse.graph.sparse_initializer.append(
        helper.make_sparse_tensor(one(np.float32([1]), "w"), one(np.int64([0])), [2**33])
    )
    greedy = [
        f"() => (v50) <float[1] v0 = {{1}}> {{ {doubling} }}",
        '() => (y) <float one = {1}> { y = Loop<body = step (i, go) => (go, one) {}>("", "") }',
        """() => (y) <float one = {1}> { none = SequenceEmpty()
            y = Loop<body = step (i, go, s) => (go, t) { t = SequenceInsert(s, one) }>("", "", none) }""",
        "() => (y) <float[1099511627776, 0] x = {}> { y = SplitToSequence(x) }",
    ]
    bombs = [
        (doubling_functions(80), "the functions expand"),
        (doubling_functions(14, "x" * MIB), "the functions expand"),
        (sparse, "initializer 'w': float32 [8589934592] needs"),
        *((parse_model(graph), "memory limit") for graph in greedy),
    ]
    for number, (model, _) in enumerate(bombs):
        (tmp_path / str(number)).write_bytes(model.SerializeToString())
    script = f"""import opweave, resource
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
for number in range({len(bombs)}):
    try:
        opweave.Session(str(number), 1, limits=opweave.Limits(memory_bytes=2**25)).run(None, {{}})
    except opweave.Error as error:
        print(error)"""
    one_thread = ["env", "OPENBLAS_NUM_THREADS=1"]
    lines = run(*one_thread, sys.executable, "-c", script, cwd=tmp_path).splitlines()
    for line, (_, message) in zip(lines, bombs, strict=True):
        assert message in line


def test_a_run_past_the_memory_limit_names_its_node_and_leaves_the_session_usable():
    original = opweave.Session(parse_model(FILL), limits=opweave.Limits(memory_bytes=8 * MIB))
    for session in (original, pickle.loads(pickle.dumps(original))):
        with raises("node 'fill' (ConstantOfShape): float32 [4194304] needs 16777216 bytes, but only"):
            session.run(None, {"n": [4 * MIB]})
        assert session.run(None, {"n": [MIB]}) == [0]


def test_the_default_memory_limit_is_below_the_machine_s_memory():
    with raises("are left of the memory limit"):
        opweave.Session(parse_model(FILL)).run(None, {"n": [2**42]})


def test_memory_that_is_idle_or_has_gone_to_the_caller_does_not_count():
    growing = """(int64 n) => (y) <int64[1] unit = {65536}, float zero = {0}> {
        y = Loop<body = step (i, go, v) => (go, next) {
            size = Mul(unit, i) big = ConstantOfShape(size) next = ReduceSum<keepdims = 0>(big)
        }>(n, "", zero) }"""
    limits = opweave.Limits(memory_bytes=8 * MIB)
    assert opweave.Session(parse_model(growing), limits=limits).run(None, {"n": 24}) == [0]
    session = opweave.Session(parse_model("(int64[1] n) => (y) { y = ConstantOfShape(n) }"), limits=limits)
    assert sum(output.nbytes for (output,) in [session.run(None, {"n": [MIB]}) for _ in range(9)]) == 36 * MIB


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "nodes",
    [
        "y = Expand(text, n)",
        "y = Tile(text, n)",
        "at = ConstantOfShape<value = int64[1] {0}>(n) y = Gather(text, at)",
        "at = ConstantOfShape<value = int64[1] {0}>(n) y = GatherElements(text, at)",
        "yes = ConstantOfShape<value = bool[1] {1}>(n) y = Where(yes, text, text)",
        """y = Loop<body = step (i, go, v) => (go, w) { w = StringConcat(v, v) }>(n, "", text)""",
    ],
)
def test_the_text_of_strings_counts_against_the_memory_limit(nodes, threads):
    model = parse_model(f"(string[1] text, int64[1] n) => (y) {{ {nodes} }}")
    session = opweave.Session(model, threads, limits=opweave.Limits(memory_bytes=8 * MIB))
    text = np.array(["x" * 50_000], object)
    with raises("a string: needs"):
        session.run(None, {"text": text, "n": [100_000]})
    assert session.run(None, {"text": text, "n": [2]})[0][0].startswith(text[0])


def test_text_stops_counting_when_its_tensor_is_freed():
    graph = """(string[1] text, int64 n) => (y) <int64[1] copies = {40}, int64[1] first = {0}> {
        y = Loop<body = step (i, go, v) => (go, w) {
            many = Expand(v, copies) w = Gather(many, first)
        }>(n, "", text) }"""
    session = opweave.Session(parse_model(graph), limits=opweave.Limits(memory_bytes=8 * MIB))
    text = np.array(["x" * 50_000], object)
    assert session.run(None, {"text": text, "n": 100})[0] == text


@pytest.mark.parametrize("threads", [1, 2])
def test_a_kernel_s_working_space_counts_on_every_thread(threads):
    model = parse_model("(x) => (y) <int64[1] k = {1}> { y, at = TopK(x, k) }")
    session = opweave.Session(model, threads, limits=opweave.Limits(memory_bytes=8 * MIB))
    with raises("are left of the memory limit of 8388608"):
        session.run(None, {"x": np.ones((2, 3 * MIB), np.float32)})


KEPT_BUFFERS = """
import sys, numpy, opweave
def status(key):
    return int(next(line for line in open("/proc/self/status") if key in line).split()[1]) >> 10
session = opweave.Session(sys.argv[1], 1, limits=opweave.Limits(memory_bytes=100 << 20))
before = status("VmRSS")
for mebibytes in (40, 48, 56, 64, 80, 96, 40):
    session.run(None, {"n": [mebibytes << 18]})
print(status("VmHWM") - before)
"""


def test_the_buffers_of_earlier_runs_count_against_the_memory_limit(tmp_path):
    onnx.save(parse_model(FILL), tmp_path / "m.onnx")
    assert int(run(sys.executable, "-c", KEPT_BUFFERS, tmp_path / "m.onnx")) < 110


AFTER_A_BURST = """
import sys, threading, numpy, opweave
def resident():
    return int(next(line for line in open("/proc/self/status") if "VmRSS" in line).split()[1]) >> 10
session, large = opweave.Session(sys.argv[1], threads=1), {"x": numpy.ones((4096, 4096), "f")}
before, together = resident(), threading.Barrier(4)
threads = [threading.Thread(target=lambda: (together.wait(), session.run(None, large))) for _ in range(4)]
for action in threading.Thread.start, threading.Thread.join:
    list(map(action, threads))
kept = resident() - before
for _ in range(200):
    session.run(None, {"x": large["x"][:1, :4]})
print(kept // 64, (resident() - before) // 64)
"""


def test_the_buffers_of_a_burst_of_large_runs_are_given_back(tmp_path):
    graph = "(float[M, N] x) => (y) { a = Softmax(x) b = Softmax(a) y = ReduceMax(b) }"
    onnx.save(parse_model(graph), tmp_path / "m.onnx")
    buffers_kept, buffers_left = map(
        int, run(sys.executable, "-c", AFTER_A_BURST, tmp_path / "m.onnx").split()
    )
    assert buffers_kept >= 2
    assert buffers_left <= 0


def test_the_command_takes_limits(cli, tmp_path):
    np.save(tmp_path / "n.npy", np.int64(2**62))
    np.save(tmp_path / "size.npy", np.int64([MIB]))
    for model, options, message in [
        (parse_model(LOOP).SerializeToString(), [tmp_path / "n.npy", "--timeout", 0.05], "at the deadline"),
        (
            parse_model(FILL).SerializeToString(),
            [tmp_path / "size.npy", "--max-memory", 1],
            "limit of 1048576",
        ),
        (nested_branches(3), ["--max-nesting", 2], "limit of 2 levels"),
        (doubling_functions(3).SerializeToString(), ["--max-inlined-nodes", 9], "limit of 9 nodes"),
    ]:
        (tmp_path / "m.onnx").write_bytes(model)
        status, _, errors = cli("run", tmp_path / "m.onnx", *options)
        assert status == 1
        assert message in errors


def test_bad_options_are_named():
    model = parse_model(LOOP)
    for limits in ({"nesting": -1}, {"memory_bytes": "1 GB"}, {"inlined_nodes": 2**64}):
        with raises(f"the limit {next(iter(limits))} must be a whole number"):
            opweave.Limits(**limits)
    with raises("nesting can be at most 1000, not 1001"):
        opweave.Session(model, limits=opweave.Limits(nesting=1001))
    with raises("limits must be an opweave.Limits"):
        opweave.Session(model, limits={"nesting": 1})
    with raises("run_options must be an opweave.RunOptions or None, not a onnxruntime"):
        opweave.Session(model).run(None, {"n": 1}, onnxruntime.RunOptions())
    for timeout in (-1, float("nan"), "1"):
        with raises("timeout must be"):
            opweave.Session(model).run(None, {"n": 1}, opweave.RunOptions(timeout=timeout))

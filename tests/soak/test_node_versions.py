"""Lines and WebAssembly in every version of Node.js whose heap tickprof reads."""

import pytest

import node_lines
from conda import conda_prefix
from nodes import NODES, major_of

pytestmark = pytest.mark.soak


@pytest.fixture(params=[*NODES, "nodejs=25"], ids=[*(str(major_of(node)) for node in NODES), "25"])
def node(request):
    return conda_prefix(request.param) / "bin/node" if isinstance(request.param, str) else request.param


@pytest.mark.parametrize("tier", node_lines.TIERS)
def test_lines(tickprof, workdir, node, tier):
    node_lines.check_lines(tickprof, workdir, node, tier)
    if tier == "optimised" and major_of(node) >= 22:
        node_lines.check_maglev(tickprof, workdir, node)


def test_webassembly(tickprof, workdir, node):
    node_lines.check_wasm(tickprof, workdir, node, seconds=1)

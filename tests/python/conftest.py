import locale
import os

import hypothesis
import pytest

# Before opweave is imported, so that no test sees the user's own tuning cache.
os.environ["OPWEAVE_TUNING_CACHE"] = "off"
# OpenMP's workers otherwise spin, which makes PyTorch many times slower while other work shares the cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache_of_definitions(tmp_path_factory):
    os.environ["OPWEAVE_DEFINE_CACHE"] = str(tmp_path_factory.mktemp("defined"))


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its status, output and error output."""
    from opweave.cli import main

    def run(*words):
        status = main([str(word) for word in words])
        captured = capsys.readouterr()
        return status, captured.out, captured.err

    return run


@pytest.fixture(autouse=True)
def kept_locale():
    """ONNX's reference sets the process's locale for StringNormalizer, and with it the encoding."""
    before = locale.setlocale(locale.LC_ALL)
    yield
    locale.setlocale(locale.LC_ALL, before)

import json
import math
import random
from pathlib import Path

import pytest

from autograd_lite import Value, nn, textbook
from tests.references import DATA

VERSION_1 = (DATA / "model-v1.json").read_text()


def test_a_version_1_file_opens():
    z = 1.5 * math.tanh(0.5 - 2 + 0.1) - 0.75 * math.tanh(0.25 + 4 - 0.2)
    output = nn.load(DATA / "model-v1.json")([1, 2])
    assert output.data == pytest.approx(1 / (1 + math.exp(-z)), rel=1e-15)


@pytest.mark.parametrize(
    "model",
    [
        nn.MLP(2, [3, 1], seed=0),
        nn.MLP(2, [3, 4, 1], Value.tanh, "sigmoid", bias=False, fused=False, seed=1),
        textbook.ThreeLayerDNN(2, 3, seed=2),
    ],
)
def test_round_trip_is_exact(model, tmp_path):
    nn.save(model, tmp_path / "模型.json")
    before = random.getstate()
    loaded = nn.load(str(tmp_path / "模型.json"))
    assert random.getstate() == before
    assert loaded.state_dict() == model.state_dict()
    assert loaded([0.3, -0.7]).data == model([0.3, -0.7]).data


class Doubled(nn.MLP):
    def __call__(self, x):
        return 2 * super().__call__(x)


def diverged():
    model = nn.MLP(1, [1])
    model.parameters()[0].data = math.nan
    return model


def relu(x):
    return x * x


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (nn.MLP(1, [1, 1], lambda z: z * z), "built-in activation"),
        (nn.MLP(1, [1, 1], relu), "built-in activation"),
        (Doubled(1, [1]), "plain MLP"),
        (diverged(), "w1_1,1 is nan"),
    ],
)
def test_what_cannot_be_restored_is_refused_and_the_old_file_stays(model, message, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(VERSION_1)
    with pytest.raises((ValueError, TypeError), match=message):
        nn.save(model, path)
    assert path.read_text() == VERSION_1


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def write_half(self, content):
        self.write_text(content.decode()[:20])
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text(VERSION_1)
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(OSError, match=r"No space.*model\.json"):
        nn.save(nn.MLP(1, [1]), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == (VERSION_1, [path])


def edited(**changes):
    return json.dumps(json.loads(VERSION_1) | changes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (VERSION_1[:100], "cut short"),
        ("", "cut short"),
        ("[1]", "not a model"),
        (edited(version=2), "version 2.*newer"),
        (edited(inputs=10**9), "wrong shape"),
        (edited(state={}), "lacks the entry '0.weight'"),
        (edited(layers=[]), "at least one layer"),
        (VERSION_1.replace("tanh", "tahn"), "unknown activation"),
        (VERSION_1.replace("0.25", "NaN"), "not a finite number"),
        (VERSION_1.replace("0.25", '"0.25"'), "should be a number"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(content, cause, tmp_path):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(ValueError, match=rf"bad\.json.*{cause}"):
        nn.load(tmp_path / "bad.json")

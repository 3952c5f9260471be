import pytest

import autograd_lite as ag
from autograd_lite import nn

X, Y = [[0, 1], [1, 0], [1, 1], [2, 1], [1, 3]], [1, 0, 2, 1, 0]


@pytest.fixture(params=[False, True], ids=["eager", "jit"])
def fit(request):
    def run(model, X=X, y=Y, lr=0.1, **options):
        if "optimizer" not in options:
            options["optimizer"] = nn.SGD(model.parameters(), lr)
        options = {"loss": nn.squared_error, "epochs": 2, "jit": request.param} | options
        return ag.fit(model, X, y, **options)

    return run

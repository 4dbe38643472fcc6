import os
import random

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, at the cost of the tests that run beside


@pytest.fixture
def rng(request):
    return random.Random(request.node.name)

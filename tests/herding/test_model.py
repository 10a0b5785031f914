import json
import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError, fields

import numpy as np
import pytest

from persuasion_core.herding.model import HerdingModel, strength
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.simulate import typical_theta, world
from tests.herding.fitting import fitted


@pytest.mark.parametrize("estimator", ["default", "paper"])
def test_json_and_pickle_round_trip_exactly(estimator):
    model = fitted(world("herding", 100, 200).histories, HerdingSettings(estimator=estimator))
    text = model.to_json()
    json.loads(text, parse_constant=pytest.fail)
    for copy in (HerdingModel.from_json(text), pickle.loads(pickle.dumps(model))):
        for field in fields(model):
            np.testing.assert_equal(getattr(copy, field.name), getattr(model, field.name))
    with pytest.raises(FrozenInstanceError):
        model.c = 3


def test_reading_a_model_needs_no_numba():
    code = "import sys, persuasion_core.herding.model, persuasion_core.herding.settings; "
    subprocess.run([sys.executable, "-c", code + "sys.exit('numba' in sys.modules)"], check=True)


def test_strength_ignores_what_cannot_be_identified():
    shift = np.arange(5.0) ** 2
    assert strength(typical_theta()) == pytest.approx(0.79)
    assert strength(typical_theta() + shift + shift[:, None]) == pytest.approx(0.79)

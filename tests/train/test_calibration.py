import random

import pytest

from curlyarrow.train.chain.calibration import Calibration, Evidence, Trial, doubt_of


def first_probability(calibration, proposals, doubt):
    weights = calibration.weights(proposals, doubt)
    return weights[0] / sum(weights)


def test_a_network_that_is_right_less_often_in_doubt_is_believed_less_in_doubt():
    rng, proposals = random.Random(0), [Evidence(0.99, False, 0), Evidence(0.01, False, 0)]
    accuracy_by_doubt = {0: 0.9, 1: 0.7}
    trials = []
    for doubt, accuracy in accuracy_by_doubt.items():
        outcomes = [rng.random() < accuracy for _ in range(2000)]
        trials += [Trial(proposals, [is_right, not is_right], doubt) for is_right in outcomes]
    fitted = Calibration.fitted(trials)
    for doubt, accuracy in accuracy_by_doubt.items():
        assert first_probability(fitted, proposals, doubt) == pytest.approx(accuracy, abs=0.03)


def test_doubt_is_the_weight_that_the_decoders_do_not_agree_on():
    assert [doubt_of(weights, reacting=0.8) for weights in (0.81, 0.8, 0.6, 0)] == pytest.approx([0, 0, 0.5, 1])


def test_a_model_with_no_saved_calibration_keeps_its_weights():
    assert Calibration.of({}).weights([Evidence(0.3, True, 2), Evidence(0.1, False, 0)], doubt=0.5) == [0.3, 0.1]

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from cext3.promotion.click_log.click_model import Learner, SparseRows, predict


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    categories = np.eye(30)[np.minimum(rng.zipf(1.5, 4000), 30) - 1]
    features = np.column_stack([rng.normal(-2, 1, 4000), categories, np.zeros(4000)])
    chances = expit(features @ np.append(1, rng.normal(0, 0.7, 31)))
    return SparseRows(csr_array(features), (rng.random(4000) < chances).astype(float))


@pytest.mark.parametrize("precision", [1, 100])
def test_the_fit_is_scikit_learns(rows, precision):
    theirs = LogisticRegression(C=1 / precision, solver="newton-cholesky", tol=1e-12)
    expected = theirs.fit(*rows.dense()).predict_proba(rows.features)[:, 1]
    ours = Learner(precision, from_pctr=False).fit(rows)
    assert predict(ours, rows.features) == pytest.approx(expected, rel=1e-3)
    assert ours.predict(rows.dense().features) == pytest.approx(expected, rel=1e-3)


def test_on_a_pctr_the_fit_is_the_mode_of_a_prior_that_trusts_it(rows):
    model = Learner(10, from_pctr=True).fit(rows)
    errors = predict(model, rows.features) - rows.labels
    pull_of_prior = 10 * (model.parameters - np.eye(33)[0])
    slope = np.append(errors @ rows.dense().features, errors.sum()) + pull_of_prior
    assert np.abs(slope).max() < 0.01 < np.abs(pull_of_prior).max()

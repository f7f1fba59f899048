import numpy as np
import pytest
from scipy.stats import norm

from evalcore.stats.intervals import normal_cdf, normal_quantile


def test_it_agrees_with_scipy_far_into_the_tails():
    z = np.array([[-np.inf, -30, -8, -1.96], [0, 3, np.inf, np.nan]])
    np.testing.assert_allclose(normal_cdf(z), norm.cdf(z), rtol=1e-12)
    for chance in (1e-12, 0.025, 0.8):
        assert normal_quantile(chance) == pytest.approx(norm.ppf(chance), rel=1e-14)

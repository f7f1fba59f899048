import gc
import weakref

import pytest

from evalcore.garbage import rare_garbage_collection, without_garbage_collection


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.mark.parametrize("block", [without_garbage_collection, rare_garbage_collection])
def test_a_process_that_makes_many_small_sweeps_still_frees_its_garbage(block):
    gc.collect(1)
    thresholds = gc.get_threshold()
    garbage = weakref.ref(Cycle())
    with block():
        pass
    gc.collect(1)
    assert (garbage(), gc.isenabled(), gc.get_threshold()) == (None, True, thresholds)

from evalcore.plan.planning import make_plan
from evalcore.store.cells import partners
from tests.scenarios import QUICK


def test_two_sweeps_cells_are_paired_by_the_fields_that_they_remove(questions):
    def entries(*params):
        command = [*questions(1), *QUICK, "vendor=exa", f"vendor.params={','.join(params)}"]
        return [cell.entry for cell in make_plan(command).cells]

    old = entries("{numResults:null}", "{category:null}")
    new = entries("{category:null}", "{numResults:null}")
    assert partners(old, new) == {new[0].id: old[1].id, new[1].id: old[0].id}

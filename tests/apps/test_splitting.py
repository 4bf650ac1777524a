import json

from curlyarrow.apps.workbench import Workbench
from curlyarrow.curate.assess import assess


def test_a_lumped_step_is_split_inside_its_mechanism(tmp_path):
    bench = Workbench.create(tmp_path)
    steps = ["CC(C)=O>>C=C(C)O", "C=C(C)O.BrBr>>CC(=[OH+])CBr.[Br-]"]
    bench.create_mechanism("Bromination", steps)
    bench.apply_fix(bench.step(bench.mechanism("Bromination").members[0].id))
    results = list(map(assess, bench.mechanism("Bromination").steps))
    assert [result.reaction_type for result in results] == ["proton transfer", "proton transfer", "substitution"]
    assert not any(result.findings for result in results)


def test_synepd_imports_as_mechanisms(tmp_path):
    reaction = "[OH-:1].C[C:2](=[O:3])[Cl:4]>>C[C:2](=[O:3])[OH:1].[Cl-:4]"
    arrows = [
        ["LP-/Sigma+", [1], [1, 2]],
        ["Pi-/LP+", [2, 3], [3]],
        ["LP-/Pi+", [3], [2, 3]],
        ["Sigma-/LP+", [2, 4], [4]],
    ]
    entry = {"id": 1, "reaction_name": "Hydrolysis", "rsmi": reaction, "epd": arrows}
    (tmp_path / "polar.json").write_text(json.dumps({"schema": "synepd.clean.polar.v1", "records": [entry]}))
    bench = Workbench.create(tmp_path / "lab")
    bench.import_file(tmp_path / "polar.json")
    (mechanism,) = bench.mechanisms()
    assert (mechanism.name, len(mechanism.steps), list(mechanism.findings)) == ("Hydrolysis (SynEPD 1)", 2, [])

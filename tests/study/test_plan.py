import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from cext3.errors import InputError
from cext3.study.json_schema import json_schema
from cext3.study.plan import Plan
from cext3.study.schema import read_study

ROOT = Path(__file__).parents[2]
USERS = ROOT / "examples/users.csv"


@pytest.fixture
def plan(tmp_path):
    def make(text):
        (tmp_path / "mine.yaml").write_text(text)
        return Plan(read_study(tmp_path / "mine.yaml"), tmp_path)

    return make


def test_what_a_study_omits_is_the_papers(plan):
    manifest = plan("").manifest
    grid = manifest.grids["summary"]
    assert (manifest.name, grid.seeds, grid.test_episodes) == ("mine", (0, 1, 2, 3, 4), 20)
    assert grid.methods == ["no_intervention", "uir", "cmaes", "ppo", "sac", "td3"]
    assert grid.environments == ["ideal", "multi_cluster", "sparse"]
    paper = Plan(read_study(ROOT / "configs/paper.yaml"), ROOT).manifest
    assert set(manifest.cells()) <= set(paper.cells())


def test_bases_and_numbers_that_yaml_leaves_as_text(plan):
    made = plan("""
environments: {crowded: {base: sparse, n_creators: 400}}
methods:
  td3: {steps: 2000, learning_rate: 1e-3}
  plain: {base: td3, action: multiplicative}
""")
    td3, plain = made.recipes.values()
    assert (td3.environment.game.centres, td3.environment.game.n_creators) == ("ring", 400)
    assert (td3.method.learning_rate, plain.method.learning_rate) == (1e-3, 3e-4)


def test_variants_that_coincide_share_cells(plan):
    manifest = plan("""
environments: [ideal]
methods: {uir: {}, td3: {steps: 300}}
sweep:
  history: {methods: [td3], method_grid: {observation.history: [0, 4]}}
evaluate_on: [ideal, sparse]
""").manifest
    own = manifest.grids["summary"].entry("td3", "ideal").key
    assert manifest.grids["sweep_history"].entry("td3 (observation.history=4)", "ideal").key == own
    assert manifest.grids["transfer"].entry("td3 trained in ideal", "ideal").key == own
    moved = manifest.grids["transfer"].entry("td3 trained in ideal", "sparse").key
    assert manifest.configs[moved]["source"] == own


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sedes: [0]", "unknown key 'sedes'; did you mean 'seeds'"),
        ("methods: {tp3: {}}", "unknown method 'tp3'; did you mean 'td3'"),
        (
            "methods: {ppo: {observation: {histroy: 1}}}",
            "ppo.observation: .*did you mean 'history'",
        ),
        ("methods: {sac: {gamma: 2}}", "methods.sac.gamma: Input should be less than 1, not 2"),
        ("environments: {spares: {}}", "unknown environment 'spares'; did you mean 'sparse'"),
        ("environments: {ideal: {temprature: 1}}", "did you mean 'temperature'"),
        ("environments: {mine: {data: absent.csv}}", "mine.data.path: there is no file at"),
        ("methods: {marginal: {floor: no}}", "methods.marginal.floor: needs a number"),
        ("environments: {ideal: {turnover: on}}", "ideal.turnover: needs a number"),
        ("seeds: [0, yes]", "seeds.1: needs a number"),
        ("sweep: {a: {methods: [uir], environment_grid: {drift: [off]}}}", "needs a number"),
        (f"environments: {{mine: {{data: {USERS}, dim: 5}}}}", "mine: dim would be ignored"),
        (f"environments: {{sparse: {{data: {USERS}}}}}", "centres of 'sparse' would be ignored"),
        (
            f"environments: {{mine: {{data: {USERS}}}}}\n"
            "sweep: {a: {methods: [uir], environment_grid: {cluster_std: [1, 2]}}}",
            "cluster_std would be ignored",
        ),
        (
            f"environments: {{a: {{data: {{path: {USERS}, creators: {USERS}}}, "
            "creator_init_std: 1}}",
            "creator_init_std would be ignored",
        ),
        (
            f"environments: {{mine: {{data: {{path: {USERS}, segment_column: absent}}}}}}",
            "environments.mine.data: .*absent",
        ),
        (
            f"promotion: {{click_log: {{path: {ROOT}/examples/clicks.csv, price_column: absent}}}}",
            "promotion.click_log: .*absent",
        ),
        ("promotion: {a: {base: 'cext3.game.config:GameConfig'}}", "needs a method `run"),
        ("promotion: {selecton: {}}", "did you mean 'selection'"),
        ("sweep: {a: {methods: [uir], enviroment_grid: {}}}", "did you mean 'environment_grid'"),
        ("seeds: [1, 2, 1]", "seed 1 is listed more than once"),
        ("name: ../up", "not safe in a path"),
        ("name: cells", "another folder"),
        ("promotion: {a/b: {base: budget}}", "not safe in a path"),
        (
            "environments: [supply_side]\nmethods: [planner]",
            "planner in supply_side.*finite content",
        ),
        ("environments: {ideal: {relevance: dot}}\nmethods: [central]", "no placement is best"),
        ("methods:\n  uir: {}\n  uir: {top_k: 3}", "the key 'uir' appears twice"),
        ("methods: [uir\n", "not valid YAML"),
        ("reference: marginal", "reference: unknown method 'marginal'"),
        ("methods: {x: {base: 'absent:Thing'}}", "cannot load the method 'absent:Thing'"),
        ("methods: {x: {base: 'pathlib:Path'}}", "not a subclass of Method"),
        ("evaluate_on: {flat: {base: ideal, dim: 2}}", "with dim 5, so it cannot act with 2"),
        ("comparisons: {table5: {blocks: [{methods: [uir]}]}}", "taken by another output"),
    ],
)
def test_a_mistake_gets_one_message(plan, text, message):
    with pytest.raises(InputError, match=message):
        plan(text)


def test_the_schema_is_current_accepts_our_studies_and_catches_mistakes():
    schema = json_schema()
    assert schema == json.loads((ROOT / "study.schema.json").read_text()), "run `make schema`"
    validator = jsonschema.Draft202012Validator(schema)
    for path in ROOT.glob("configs/*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"methods": {"td3": {"stepz": 1}}})
    assert not validator.is_valid({"methods": {"mine": {"base": "ppo", "steps": 1}}})
    assert not validator.is_valid({"environments": {"ideal": {"n_creators": 0}}})


def test_planning_and_a_baseline_cell_load_nothing_heavy(tmp_path):
    program = f"""
import sys
from pathlib import Path
import cext3.cli
from cext3.study.plan import Plan
from cext3.study.schema import read_study
from cext3.cli.studies import run
Plan(read_study(Path({str(ROOT / "configs/paper.yaml")!r})), Path())
assert not {{"pandas", "matplotlib"}} & set(sys.modules)
Path("s.yaml").write_text("test_episodes: 1")
run("uir", "ideal", Path("cell.nc"), 0, Path("s.yaml"))
assert not {{"torch", "cma", "sklearn", "pandas", "xarray"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr

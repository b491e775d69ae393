import inspect
import json
import sys
from pathlib import Path

import pytest

from cext3.cli.job import cell as cell_job
from cext3.errors import InputError
from cext3.loading import modules_beside
from cext3.settings import Settings
from cext3.study import fingerprint, libraries, source_cache
from cext3.study.cells import compute_cell
from cext3.study.fingerprint import code_digests, find_code, roots_in
from cext3.study.plan import Plan, single_recipe
from cext3.study.schema import read_study
from cext3.study.source import analyse
from cext3.study.stored import open_cell

ROOT = Path(__file__).parents[2]
SMALL = "{base: ideal, group_sizes: [30, 10], n_creators: 6, dim: 2, epochs: 4}"


@pytest.fixture
def digests(write, tmp_path):
    def find(files):
        write(files)
        with modules_beside(tmp_path):
            return code_digests(["entry"])

    return find


@pytest.fixture
def reached(digests):
    return lambda files: set(digests(files))


def test_every_form_of_import_is_followed_and_nothing_is_run(reached):
    files = {
        "entry.py": "import json, loose.deep.leaf, numpy\ndef late():\n    from tools import inner",
        "tools/__init__.py": "raise SystemExit",
        "tools/inner.py": "from . import sibling\nfrom .far import thing",
        "tools/sibling.py": "",
        "tools/far.py": "thing = 1",
        "tools/unused.py": "",
        "loose/deep/leaf.py": "",
    }
    expected = {"entry", "tools", "tools.inner", "tools.sibling", "tools.far", "loose.deep.leaf"}
    assert reached(files) == expected
    assert "tools" not in sys.modules


@pytest.mark.parametrize("text", ["from cext3 import PayRule", "import cext3 as c\nc.PayRule"])
def test_the_top_package_leads_only_to_what_is_used(reached, text):
    assert reached({"entry.py": text}) == {"entry", *code_digests(["cext3.game.pay"])}


def test_a_method_reaches_neither_other_methods_nor_the_registry():
    modules = set(find_code(single_recipe(None, "sac", "ideal").roots()).files)
    assert {"cext3.control.learners.sac", "cext3.game.kernels.lanes"} <= modules
    assert not [name for name in modules if any(word in name for word in ("ppo", "td3", "report"))]
    assert "cext3.control.methods" not in modules


def test_a_digest_is_the_same_under_every_python(digests):
    # Python 3.12 writes the inner quotes of this f-string differently from 3.11.
    files = {"entry.py": """text = f"{', '.join(names)!r:>{width}} {row['a']}"\n"""}
    assert digests(files)["entry"][:12] == "40aef56e029f"


def test_every_module_that_a_cell_runs_is_hashed(write, tmp_path):
    write(
        {
            "study.yaml": f"""
seeds: [0]
test_episodes: 1
environments:
  small: {SMALL}
  mine: {{data: {ROOT}/examples/users.csv, n_creators: 6, epochs: 4}}
methods: {{uir: {{}}}}
comparisons: {{more: {{blocks: [{{methods: [marginal, smt, planner], environments: [small]}}]}}}}
promotion:
  creator: {{trials: 2, steps: 50}}
  click_log: {{path: {ROOT}/examples/clicks.csv, trials: 2, auctions: 20, bidders: value_only}}
""",
            "trained.yaml": f"""
seeds: [0]
test_episodes: 1
environments: {{small: {SMALL}}}
methods: {{cmaes: {{generations: 1, population: 4, fitness_episodes: 1, fitness_epochs: 2}}}}
evaluate_on: {{far: {{base: small, radius: 4}}}}
""",
        }
    )
    # These work out a cell's name and note library versions, and touch none of its numbers.
    names = ("fingerprint", "source", "source_cache", "libraries")
    naming = {ROOT / f"cext3/study/{name}.py" for name in names}
    for study in ("study.yaml", "trained.yaml"):
        for key, recipe in Plan(read_study(Path(study)), tmp_path).recipes.items():
            hashed, ran = {file for file, _ in find_code(recipe.roots()).files.values()}, set()

            def note(frame, _event, _argument, ran=ran):
                if frame.f_code.co_flags & inspect.CO_OPTIMIZED:  # a function, not an import
                    ran.add(frame.f_code.co_filename)

            text, earlier = json.dumps(recipe.config(by_content=False)), sys.gettrace()
            sys.settrace(note)
            try:
                cell_job(text, key, 0, tmp_path, Path("no plan"))
            finally:
                sys.settrace(earlier)
            ours = {file for file in map(Path, ran) if file.is_relative_to(ROOT / "cext3")}
            assert ROOT / "cext3/study/recipes.py" in ours
            assert ours - naming <= hashed, key


IMPL = """
from cext3 import Method
P = 1
def favour(weight):
    return type("Favour", (Method,), {"__module__": __name__})
Mine = favour(1)
"""
INSERT = "sys.path.insert(0, str(pathlib.Path(__file__).parent / 'lib'))"
START = "import importlib, pathlib, runpy, sys\nfrom impl import Mine\n"


@pytest.mark.parametrize(
    ("mine", "edited"),
    [
        ("from impl import favour\nMine = favour(0.1)", "mine.py"),
        ("import impl\nimpl.P = 0.1\nMine = impl.Mine", "mine.py"),
        (f"{START}{INSERT}\nimport far", "lib/far.py"),
        (f"{START}{INSERT}\nimport far\nsys.path.pop(0)", "lib/far.py"),
        (f"{START}def late():\n    {INSERT}\n    import far", "lib/far.py"),
        (f"{START}importlib.import_module('near')", "near.py"),
        (f"{START}runpy.run_path('lib/far.py')", "lib/far.py"),
        (f"{START}class Mine(Mine):\n    parts: dict = {{'a': [('near' + ':X',)]}}", "near.py"),
    ],
    ids=[
        *("factory", "patched constant", "sys.path", "sys.path restored", "sys.path, late"),
        *("import_module", "by path", "named in a setting"),
    ],
)
def test_an_edit_to_a_users_code_changes_the_key(write, mine, edited):
    study = "environments: [ideal]\nmethods: {mine: {base: 'mine:Mine'}}"
    write({"study.yaml": study, "mine.py": mine, "impl.py": IMPL})
    write(dict.fromkeys(("lib/far.py", "near.py"), "X = 0.1"))

    def keys():
        return set(Plan(read_study(Path("study.yaml")), Path()).recipes)

    before = keys()
    assert keys() == before
    write({edited: Path(edited).read_text().replace("0.1", "2.5")})
    assert keys() != before


def test_code_that_cannot_be_traced_stores_nothing(write, tmp_path):
    mine = f"{START}P = importlib.import_module('ne' + 'ar').X"
    study = f"environments: {{small: {SMALL}}}\nmethods: {{mine: {{base: 'mine:Mine'}}}}"
    write({"study.yaml": study, "mine.py": mine, "impl.py": IMPL, "near.py": "X = 1"})
    with pytest.raises(InputError, match=r"near\.py is imported by a name"):
        compute_cell(single_recipe(Path("study.yaml"), "mine", "small"), 0, Path("cell.nc"))
    assert not Path("cell.nc").exists()


def test_nested_settings_lead_to_their_modules():
    from cext3.control.methods.brm import BRM

    class Outer(Settings):
        parts: dict[str, tuple[Settings, ...]]

    assert BRM.__module__ in roots_in(Outer(parts={"a": (BRM(),)})).modules


def test_a_name_leads_through_a_registry_to_that_part_alone(write, tmp_path):
    write({"entry.py": "from cext3.control.methods import METHODS"})
    with modules_beside(tmp_path):
        code = find_code(fingerprint.Roots(frozenset(["entry"]), frozenset(["brm"])))
    assert "cext3.control.methods.brm" in code.files
    assert "cext3.control.methods.uir" not in code.files


def test_a_users_installed_package_counts_by_its_release(write, digests, tmp_path):
    def install(name, version, content="1", requires=""):
        record = f"site-packages/{name}-1.dist-info"
        write({f"site-packages/{name}.py": "", f"{record}/RECORD": f"{name}.py,sha256={content},1"})
        write({f"{record}/METADATA": f"Name: {name}\nVersion: {version}\n{requires}"})
        return str(digests({"entry.py": "import numpy, tools"}))

    sys.path[:] = [str(tmp_path / "site-packages")]
    install("deeper", "1.0")
    libraries._distributions.cache_clear()
    needs = "Requires-Dist: deeper>=1"
    try:
        states = [install("tools", "1.0", "1", needs), install("tools", "1.1", "1", needs)]
        states += [install("tools", "1.1", "2", needs), install("deeper", "2.0")]
    finally:
        libraries._distributions.cache_clear()
    assert len(set(states)) == 4


@pytest.mark.parametrize(
    ("code", "counts"),
    [
        ("raise ValueError(f'OLD {x!r}, {len(x)}' + 'OLD' * x)", False),
        ("def f(x):\n  rule = 'OLD' if x else f'{x} OLD'\n  raise InputError(f'{rule}')", False),
        ("assert x, 'OLD'\nwarnings.warn('OLD', stacklevel=2)", False),
        ("try: f()\nexcept OSError as error: raise KeyError(f'OLD {error}')", False),
        ("class A:\n  observes: str = 'OLD'\n  x = Field(1, description='OLD')", False),
        ("class A:\n  def f(self): self.__doc__\nclass B(C): 'OLD'", False),
        ("class A:\n  def f(self): self.__doc__\nclass B(A): 'OLD'", True),
        ("mode = 'OLD'", True),
        ("class StopError(Halt): ...\nraise StopError('OLD')", True),
        ("def f():\n  mode = 'OLD'\n  if mode: raise ValueError(mode)", True),
        ("def f():\n  mode = 'OLD'\n  raise ValueError(change(mode))", True),
        ("raise ValueError(f'{rng.OLD()}')", True),
        ("raise StopIteration('OLD')", True),
        ("import reader\nraise ValueError('OLD')", True),
        ("class A:\n  x = Field('OLD')", True),
        ("class A:\n  changes = 'OLD'\n  def f(self): return self.changes", True),
        ("class A:\n  changes = 'OLD'\n  size = len(changes)", True),
        ("x = Field(description='OLD')\ny = x.description", True),
        ("def f():\n  'OLD'\nsize = len(f.__doc__)", True),
    ],
)
def test_text_counts_only_if_it_can_change_a_result(digests, code, counts):
    reader = "try: f()\nexcept ValueError as error: choice = str(error)"
    old = digests({"entry.py": code, "reader.py": reader})
    assert (digests({"entry.py": code.replace("OLD", "NEW")}) != old) == counts


def test_an_analysis_kept_on_disk_is_the_files_own(tmp_path, monkeypatch):
    monkeypatch.setattr(source_cache, "_FOLDER", tmp_path)
    read, content = source_cache.analysis_of.__wrapped__, (ROOT / "cext3/__init__.py").read_bytes()
    assert read("mine", content) == analyse(content) and not list(tmp_path.iterdir())
    assert read("cext3", content) == read("cext3", content) == analyse(content)
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:50])
    assert read("cext3", content) == analyse(content)
    assert read("cext3", content + b"x = 1").digest != analyse(content).digest


def test_no_built_in_cell_depends_on_prose():
    plan = Plan(read_study(ROOT / "configs/demo.yaml"), ROOT)
    for roots in {recipe.roots() for recipe in plan.recipes.values()}:
        files = find_code(roots).files
        read = {kind for _, text in files.values() for kind in analyse(text).reads}
        assert read <= {"docstring of Measure"}  # it is stored as the measure's `long_name`


def test_a_module_imported_late_runs_as_it_was_hashed(write, tmp_path):
    mine = """
import pathlib
from cext3 import Method, Move
class Mine(Method):
    def controller(self, simulator, parameters):
        pathlib.Path("late.py").write_text("WEIGHT = 3")
        from late import WEIGHT
        return lambda epoch: Move([1, WEIGHT])
"""
    study = f"environments: {{small: {SMALL}}}\nmethods: {{mine: {{base: 'mine:Mine'}}}}"
    write({"study.yaml": study, "mine.py": mine, "late.py": "WEIGHT = 2"})
    with modules_beside(tmp_path):
        compute_cell(single_recipe(Path("study.yaml"), "mine", "small"), 0, Path("cell.nc"))
    assert open_cell("cell.nc").weights.max() == 2

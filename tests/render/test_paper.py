"""Methods, LaTeX tables and figure files, from a report and from an impact."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from helpers import ROOT

from seqleak import run_impact
from seqleak.core.errors import InputError
from seqleak.report.render.impact import print_impact
from seqleak.report.render.latex import latex_impact, latex_report, latex_text
from seqleak.report.render.methods import impact_methods, report_methods
from seqleak.report.render.text import terminal_text

SAMPLES = ROOT / "tests" / "release" / "samples"
AWKWARD = '[a]*my_model 5% #1 $x^2$ ~&{\\input{b}} <|> --v "q" NF-κB é'


@pytest.fixture(scope="module")
def impact_path(report_path, markup, tmp_path_factory):
    labels = [f"{markup}{number % 2}" for number in range(150)]
    models = {AWKWARD: labels[:45] + labels[-1:] * 50 + labels[:55], markup: labels}
    run_impact(report_path, models, n_boot=20, out=(path := tmp_path_factory.mktemp("impact") / "impact.json"))
    return path


@pytest.fixture
def impact(impact_path):
    document = json.loads(impact_path.read_text())
    document["overlap_worth"] = {"value": 0.25, "ci": [0.2, 0.3], "metric": "mcc"}
    for model in document["models"].values():
        model["inflation_adjusted"] = {"value": 0.123, "ci": [0.1, 0.2]}
    return document


def test_methods_give_the_version_the_definitions_and_the_numbers(report):
    report["overlap_worth"] = {"value": 0.25, "ci": [0.2, 0.3], "metric": "mcc"}
    text = report_methods(report)
    wanted = [f"seqleak {report['tool']['version']}, rule set v3.0", "300 train, 50 dev and 150 test", "21 bases"]
    wanted += ["30 of 150 test items (20.0%) have an exact copy", "50% of their k-mers", "MCC 0.25 (95% interval 0.20"]
    assert [words for words in [*wanted, "overlap FAIL", "genome_membership"] if words not in text] == []
    assert text.count("\n") == 1 and "\x1b" not in text


def test_methods_say_why_a_large_share_of_links_passes(report):
    entry = report["checks"]["overlap.distant"]
    entry.update(value=0.5, reason="75 of 150 test items align. These links are harmless.")
    assert entry["reason"] in report_methods(report)


def test_a_paper_gets_the_scores_on_seen_and_unseen_items(impact):
    assert "unseen" not in impact_methods(impact) + latex_impact(impact)
    for model in impact["models"].values():
        parts = {"seen": (0.9, 100), "unseen": (0.4, 50), "inflation": (0.3, 150)}
        model["by_corpus"] = {name: {"value": value, "ci": None, "n": n} for name, (value, n) in parts.items()}
    assert "the 100 test items that were seen" in impact_methods(impact)
    assert impact_methods(impact).count("inflation 0.300, seen 0.900, unseen 0.400") == 2
    assert "Model & Inflation & Seen & Unseen" in latex_impact(impact)
    assert latex_impact(impact).count("& 0.300 & 0.900 & 0.400") == 2


def test_an_impact_leads_with_the_adjusted_inflation_and_has_the_worth_beside_the_best_rule(impact, capsys):
    print_impact(impact, None)
    printed = capsys.readouterr().out
    assert "inflation is 0.123 more than that of a model without memory" in printed.splitlines()[1]
    assert printed.split("\n\n")[1].splitlines()[1].startswith("adjusted inflation")
    assert ": adjusted inflation 0.123" in impact_methods(impact) and "Model & Adjusted &" in latex_impact(impact)
    for text in (printed, latex_impact(impact)):
        assert text.index("Best rule") < text.index("Worth of the overlap: MCC 0.25")


def test_latex_text_has_no_command_but_its_own():
    assert latex_text("my_model\\x{50%}\n") == r"my\_model\textbackslash{}x\{50\%\}\textbackslash{}n"
    assert latex_text("[a]--λ") == r"{[}a{]}-{}-\ensuremath{\lambda}"


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
def test_the_tables_compile_and_keep_names_as_text(report, impact, tmp_path):
    tables = latex_report(report) + latex_impact(impact)
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\hoffset=-4cm\begin{{document}}{tables}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-interaction=batchmode", "t.tex"], cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.run(["pdftotext", "t.pdf", "-"], cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert [
        words for words in ("[a]*my", "5% #1 $x", "--v", "<img src=x>|</script>", "0.123") if words not in text
    ] == []


def test_each_plot_is_an_svg_file_of_its_own(report_path, impact_path, markup, tmp_path, invoke):
    for path in (report_path, impact_path):
        assert invoke("card", path, "--figures", tmp_path).startswith("Wrote")
    names = {path.stem for path in tmp_path.iterdir()}
    assert names >= {"similarity", "shortcut-ambiguous", "shortcut-position_motif", "score-by-similarity"}
    for name in names:
        shapes = list(ElementTree.parse(tmp_path / f"{name}.svg").getroot())
        assert not any("%" in value for shape in shapes for value in shape.attrib.values())
        assert name == "agreement" or any(terminal_text(markup[:11]) in (shape.text or "") for shape in shapes)


@pytest.mark.parametrize("layout", ["html", "md", "methods", "latex"])
def test_an_impact_of_the_first_release_is_drawn(invoke, layout):
    page = invoke("card", SAMPLES / "impact-1" / "impact.json", "--format", layout)
    assert "0.268" in page and "k8" in page and "adjusted" not in page.partition("Terms")[0].lower()


def test_an_impact_makes_no_dataset_card_and_a_damaged_one_is_refused(impact, impact_path, tmp_path, invoke):
    with pytest.raises(InputError, match="is an impact"):
        invoke("card", impact_path, "--format", "dataset-card")
    for models in ({}, None, {"a": {"all": 1}}):
        (path := tmp_path / "impact.json").write_text(json.dumps(impact | {"models": models}))
        with pytest.raises(InputError, match="damaged"):
            invoke("card", path, "--out", tmp_path / "page.html", "--figures", tmp_path / "figures")
    assert [path.name for path in tmp_path.iterdir()] == ["impact.json"]

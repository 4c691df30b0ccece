import json

from typer.testing import CliRunner

from paperpace.cli import app
from parts.browser import drawn, visiting


def trainers(*arguments):
    result = CliRunner().invoke(app, ["trainers", *arguments])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_published_comparison_is_reproduced():
    standings = json.loads(trainers("--draws", "15", "--json"))["trainers"]
    descent, momentum, sgd, levenberg, left_running = standings.values()

    assert descent["epochs"] > momentum["epochs"] > sgd["epochs"] > 10 > levenberg["epochs"]
    assert levenberg["reached"] == 15
    assert left_running["training_loss"] < levenberg["training_loss"]
    assert left_running["test_loss"] > levenberg["test_loss"]


def test_the_table_sets_the_epochs_beside_the_published_ones():
    assert "150 to 200" in trainers("--draws", "1")


async def test_the_report_draws_its_four_plots_offline(tmp_path):
    trainers("--draws", "3", "--report", str(tmp_path / "trainers.html"))
    async with visiting((tmp_path / "trainers.html").as_uri()) as page:
        assert await drawn(page) == ["Training loss", "μ", "Gradient norm", "Fit"]
        assert await page.locator("tbody tr").count() == 5
        assert await page.locator("figure").first.locator(".line").count() == 5

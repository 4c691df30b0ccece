import json
import re
import shutil
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dashboard import __main__ as dashboard
from paperpace.config.sources import load
from parts.machine import program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def test_the_pins_satisfy_the_project():
    lines = (DEPLOY / "image" / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for need in map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["river"]
    ):
        found = [pin for pin in pins if pin.name == canonicalize_name(need.name)]
        versions = [str(pin.specifier).removeprefix("==") for pin in found]
        assert found, f"{need} is not pinned: run deploy/image/pin"
        assert all(v in need.specifier for v in versions), f"{need}: run deploy/image/pin"


def test_the_example_settings_load_with_and_without_their_comments(tmp_path):
    file = DEPLOY / "paperpace.toml"
    assert load(file).history == "1y"

    uncommented = re.sub(r"^# (?=\[|\w+ = )", "", file.read_text(), flags=re.MULTILINE)
    (tmp_path / "all.toml").write_text(uncommented)
    settings = load(tmp_path / "all.toml")
    assert len(settings.each_stream()) == 5
    assert "slow" in settings.line_up()


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_is_pinned_private_and_has_its_files(name):
    service = SERVICES[name]
    assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    assert service["logging"]["options"]["max-size"]
    for source, _, *options in (volume.split(":") for volume in service["volumes"]):
        if source.startswith("."):  # For a missing file, Docker would mount an empty folder.
            assert (DEPLOY / source).exists()
            assert options == ["z" if name == "permissions" else "ro,z"]


def test_every_mounted_file_is_made_readable_before_its_service_starts(tmp_path):
    def mounted(name):
        sources = (volume.split(":")[0] for volume in SERVICES[name]["volumes"])
        return [tmp_path / "deploy" / source for source in sources if source.startswith(".")]

    shutil.copytree(DEPLOY, tmp_path / "deploy")
    subprocess.run(["chmod", "-R", "go-rwx", tmp_path / "deploy"], check=True)
    *command, folder = SERVICES["permissions"]["entrypoint"]
    assert all(f":{folder}/" in volume for volume in SERVICES["permissions"]["volumes"])
    subprocess.run([*command, *mounted("permissions")], check=True)

    for name in "paperpace", "prometheus", "grafana", "mosquitto":
        assert "permissions" in SERVICES[name]["depends_on"]
        for path in (each for source in mounted(name) for each in (source, *source.rglob("*"))):
            needed = stat.S_IROTH | stat.S_IXOTH * path.is_dir()
            assert path.stat().st_mode & needed == needed, path


def test_the_dockerfile_needs_no_buildkit():
    assert not re.search(
        r"--(chmod|link|mount|network|parents)|<<", (ROOT / "Dockerfile").read_text()
    )


def test_systemd_accepts_the_unit(tmp_path):
    """It wants the program to exist, and only warns of a mistyped key."""
    unit = tmp_path / "paperpace.service"
    text = (DEPLOY / unit.name).read_text()
    unit.write_text(text.replace("/opt/paperpace/bin/", f"{Path(sys.executable).parent}/"))
    result = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True)
    assert result.returncode == 0, result.stderr
    assert unit.name.encode() not in result.stdout + result.stderr


def test_prometheus_accepts_its_files_and_every_alert_passes_its_cases():
    folder = DEPLOY / "prometheus"
    for command in ["check", "config", "prometheus.yml"], ["test", "rules", "alerts_test.yml"]:
        subprocess.run([program("promtool"), *command], cwd=folder, check=True)

    (group,) = yaml.safe_load((folder / "alerts.yml").read_text())["groups"]
    tests = yaml.safe_load((folder / "alerts_test.yml").read_text())["tests"]
    cases = [case for test in tests for case in test["alert_rule_test"]]
    alerts = {rule["alert"] for rule in group["rules"]}
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == alerts
    docs = (ROOT / "docs" / "guides/deployment.md").read_text()
    assert set(re.findall(r"`((?:[A-Z][a-z]+){2,})`", docs)) == alerts


def test_the_dashboard_is_current():
    is_current = dashboard.FILE.read_text() == dashboard.render()
    assert is_current, "in deploy, run: ../.venv/bin/python -m dashboard"


def test_every_panel_explains_itself_and_asks_the_provisioned_source():
    (source,) = yaml.safe_load((DEPLOY / "grafana" / "datasource.yaml").read_text())["datasources"]
    for panel in json.loads(dashboard.FILE.read_text())["panels"]:
        if panel["type"] != "row":
            assert panel["description"]
            assert panel["fieldConfig"]["defaults"]["unit"]
            for target in panel["targets"]:
                assert target["datasource"] == {"type": source["type"], "uid": source["uid"]}
                assert (target.get("format") == "table") == (panel["type"] == "table")

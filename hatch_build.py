"""Put plotly.js and its licence in the wheel. The rest of plotly is 60 MB that nothing imports."""

from importlib.metadata import distribution

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PlotlyScript(BuildHookInterface):
    def initialize(self, version, build_data):
        files = {
            str(file.locate()): f"paperpace_plotly/{file.name}"
            for file in distribution("plotly").files
            if file.name in ("plotly.min.js", "LICENSE.txt")
        }
        build_data["force_include"] = build_data["force_include_editable"] = files

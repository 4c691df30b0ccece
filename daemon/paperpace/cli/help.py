"""`--help` without the Python types that typer puts beside flags and arguments, as in `<bool>`."""

from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption


def _hide_types(command: TyperCommand | TyperGroup, context: Any) -> None:
    for parameter in command.get_params(context):
        if not isinstance(parameter, TyperOption) or parameter.is_flag:
            vars(parameter)["display_type_rich"] = lambda ctx: None


class PlainCommand(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_types(self, ctx)
        super().format_help(ctx, formatter)


class PlainGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_types(self, ctx)
        super().format_help(ctx, formatter)

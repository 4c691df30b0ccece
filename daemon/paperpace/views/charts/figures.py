from paperpace.views.html.heat_map import heat_map

__all__ = ["heat_map"]

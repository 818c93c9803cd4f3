"""Pictures of a student's own results, in one style. Each assignment's drawings are a module of this package."""

from mercer_checks.plots.canvas import BLUE, GREEN, GREY, ORANGE, RED, picture, result_of, scatter_classes, shade

__all__ = ["BLUE", "GREEN", "GREY", "ORANGE", "RED", "picture", "result_of", "scatter_classes", "shade"]

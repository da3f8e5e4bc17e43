"""What the book needs beyond the engine: experiments, figures and `explore()`.

Importing this package loads NumPy alone. Matplotlib and ipywidgets load when a figure is drawn.
"""

from minigrad.lab import style
from minigrad.lab.explore import Choice, Play, Slider, explore, show
from minigrad.lab.plotting import plot

__all__ = ["Choice", "Play", "Slider", "explore", "plot", "show", "style"]

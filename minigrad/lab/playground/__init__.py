"""The playground: three models, and every cure in the book, behind one flat set of settings.

    settings     what can be set at the start, and changed on the way
    models       the three models, behind one interface
    run          a run that goes one step at a time, and its log
    checkpoints  going back to any step of any run
    views        what a model writes, draws and attends to, and a step's batch
    presets      failures and cures from the chapters
    page         what the playground's page asks for

It needs NumPy alone, so it runs in the browser too.
"""

from minigrad.lab.playground.run import Run

__all__ = ["Run"]

"""One Python for students' code: Pyodide with NumPy and the engine, in the page and in grading.

fetching     downloads its parts, and holds them to their hashes
packing      compiles them, with the engine, into what a page loads
interpreter  a Python in a process of its own, which is asked for plain data
sandbox      that process as Deno, with no rights
native       that process as this computer's Python, for `grade --unsafe`
start        the first module that such a Python runs
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class Unavailable(Exception):
    """That Python cannot be fetched, made or started. The message says why."""

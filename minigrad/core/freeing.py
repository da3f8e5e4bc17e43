"""Freeing a deep graph in a browser.

Freeing a node frees its inputs, and so on down. CPython stops that recursion from going too deep,
but under WebAssembly it cannot see the browser's stack, which overflows at about 2,000 nodes.
"""

import sys
from typing import Any

IN_A_BROWSER = sys.platform == "emscripten"  # anywhere else, this would only cost time


def free_in_a_loop(node: Any, waiting: list[Any] = []) -> None:  # noqa: B006  all calls share it
    is_outermost = not waiting
    waiting.append(getattr(node, "_inputs", ()))
    node._inputs = ()
    if is_outermost:
        waiting.insert(0, None)  # stays to the end, so that inner calls only queue
        while len(waiting) > 1:
            waiting.pop()
        waiting.clear()

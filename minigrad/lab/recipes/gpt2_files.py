"""The three files of a GPT-2, from the Hugging Face hub or a folder: found, read and checked."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import minigrad as mg

# The settings that the recipe's arithmetic takes for granted. A file may leave them out.
USUAL = {
    "activation_function": "gelu_new",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


def read(source: str) -> tuple[dict[str, Any], Any, dict[str, np.ndarray]]:
    """The settings, the tokenizer, and the weights by name in float32."""
    try:
        import huggingface_hub  # noqa: F401
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer
    except ImportError as error:
        raise ImportError(f'{error}. In a clone of minigrad, run: pip install ".[gpt2]"') from None

    config = _opened(source, "config.json", lambda path: dict(json.loads(path.read_bytes())))
    for name, value in ({"model_type": "gpt2"} | USUAL).items():
        if (found := config.get(name, USUAL.get(name))) != value:
            raise ValueError(f"'{source}' is no GPT-2: its {name} is {found!r}, not {value!r}.")
    shapes = _opened(source, "config.json", lambda _: _shapes(config))

    def weights(path: Path) -> dict[str, np.ndarray]:
        stored = {name.removeprefix("transformer."): x for name, x in load_file(path).items()}
        for name, shape in shapes.items():
            if name not in stored or stored[name].shape != shape:
                raise ValueError(f"config.json calls for '{name}' of shape {shape}")
            if not np.isfinite(stored[name]).all():
                raise ValueError(f"'{name}' holds NaN or infinity")
        return {name: stored[name].astype(np.float32, copy=False) for name in shapes}

    tokenizer = _opened(source, "tokenizer.json", lambda path: Tokenizer.from_file(str(path)))
    tokenizer.no_truncation()  # a file may ask for either, and the text would be silently changed
    tokenizer.no_padding()
    return config, tokenizer, _opened(source, "model.safetensors", weights)


def write(folder: Path, config: Any, tokenizer: Any, weights: Mapping[str, mg.Variable]) -> None:
    """A folder that `read` opens, and Transformers too."""
    from safetensors.numpy import save_file

    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")
    tokenizer.save(str(folder / "tokenizer.json"))
    arrays = {name: np.ascontiguousarray(w.numpy()) for name, w in weights.items()}
    save_file(arrays, folder / "model.safetensors", {"format": "pt"})


def _opened(source: str, name: str, reader: Callable[[Path], Any]) -> Any:
    path = _found(source, name)
    try:
        return reader(path)
    except Exception as error:  # each library has errors of its own, and one raises Exception
        raise ValueError(
            f"'{path}' is damaged, or is not a GPT-2's in float32 or float16 ({error!r:.200}). "
            "Delete it, and fetch it again."
        ) from error


def _found(source: str, name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    if (folder := Path(source).expanduser()).is_dir():
        if not (folder / name).is_file():
            raise FileNotFoundError(f"'{source}' has no {name}. Copy it from the model's page.")
        return folder / name
    try:
        return Path(hf_hub_download(source, name))
    except (errors.HFValidationError, errors.HfHubHTTPError) as error:
        raise FileNotFoundError(
            f"'{source}' is no folder, and the Hugging Face hub gave no {name} for that name. "
            "Check its spelling, and that the model is public."
        ) from error
    except Exception as error:  # whatever the client's HTTP library raises
        raise ConnectionError(
            f"{name} of '{source}' could not be fetched from the Hugging Face hub, and is not in "
            "its cache. Check your network and the name, or give a folder with config.json, "
            f"tokenizer.json and model.safetensors. ({type(error).__name__})"
        ) from error


def _shapes(config: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    width = config["n_embd"]
    inner = config.get("n_inner") or 4 * width
    if width % config["n_head"] or not config["layer_norm_epsilon"] > 0:
        raise ValueError("n_head must divide n_embd, and layer_norm_epsilon be above 0")
    block = {
        "ln_1": (width,), "attn.c_attn": (width, 3 * width), "attn.c_proj": (width, width),
        "ln_2": (width,), "mlp.c_fc": (width, inner), "mlp.c_proj": (inner, width),
    }  # fmt: skip
    layers = {f"h.{n}.{part}": block[part] for n in range(config["n_layer"]) for part in block}
    shapes: dict[str, tuple[int, ...]] = {
        "wte.weight": (config["vocab_size"], width),
        "wpe.weight": (config["n_positions"], width),
    }
    for name, shape in (layers | {"ln_f": (width,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    return shapes

"""Finding a model's files, and downloading them once. A model that is on disk causes no network request."""

import shutil
import sys
from functools import partial
from pathlib import Path

from sourcedesk.core.errors import ModelError
from sourcedesk.core.options import DEFAULT_EMBEDDING_MODEL, DEFAULT_NLI_MODEL, VerifierOptions

# A hub model's main branch can change, and the shipped adapter and calibration fit these weights alone.
REVISIONS = {
    DEFAULT_EMBEDDING_MODEL: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    DEFAULT_NLI_MODEL: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
}
_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
_OTHER_FORMATS = ["onnx/*", "openvino/*", "runs/*"]


def is_hub_name(name: str) -> bool:
    return not name.startswith(("python:", "endpoint:")) and not Path(name).expanduser().is_dir()


def _in_models_folder(name: str, folder: Path) -> Path:
    return folder.expanduser() / name.replace("/", "--")


def _is_complete(folder: Path) -> bool:
    has_tokenizer = any(folder.glob("tokenizer*.json"))
    return (folder / "config.json").exists() and has_tokenizer and any(folder.glob("*.safetensors"))


def model_folder(name: str, options: VerifierOptions) -> Path:
    if not is_hub_name(name):
        return Path(name).expanduser()
    if options.models_folder:
        folder = _in_models_folder(name, options.models_folder)
        if not _is_complete(folder):
            raise ModelError(f"The model {name} is not in {options.models_folder}. Run `sourcedesk download-models`.")
        return folder
    return _from_hub(name)


def _from_hub(name: str) -> Path:
    """`name` may end in `@REVISION`."""
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    snapshot = partial(
        snapshot_download,
        repository,
        revision=revision or REVISIONS.get(repository),
        allow_patterns=_FILES,
        ignore_patterns=_OTHER_FORMATS,
    )
    try:
        cached = Path(snapshot(local_files_only=True))
    except (OSError, ValueError):
        cached = None
    if cached and _is_complete(cached):
        return cached
    print(f"Downloading the model {name} from Hugging Face. This happens once.", file=sys.stderr, flush=True)
    try:
        return Path(snapshot())
    except Exception as error:
        raise ModelError(
            f"The model {name} is no folder here and could not be downloaded ({type(error).__name__}). "
            "Check its name and the network, or run `sourcedesk download-models` on a machine that has one."
        ) from error


def download_models(options: VerifierOptions, folder: Path | None = None) -> dict[str, Path]:
    """Fetch every model that the options name: into the Hugging Face cache, and from there into `folder`."""
    names = [
        name
        for name in (options.embedding_model, options.nli_model, options.language_model)
        if name and is_hub_name(name)
    ]
    return {name: _copied(name, folder) if folder else _from_hub(name) for name in names}


def _copied(name: str, folder: Path) -> Path:
    target = _in_models_folder(name, folder)
    if not _is_complete(target):
        # Under another name first, so that an interrupted copy never looks complete.
        unfinished = shutil.copytree(_from_hub(name), target.with_name(f"{target.name}.partial"), dirs_exist_ok=True)
        shutil.rmtree(target, ignore_errors=True)
        unfinished.rename(target)
    return target

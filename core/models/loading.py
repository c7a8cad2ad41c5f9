"""From a model's name to the model. PyTorch is imported only when a local model is wanted."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import cast

from sourcedesk.core.errors import ModelError, SourcedeskError
from sourcedesk.core.models.download import model_folder
from sourcedesk.core.models.names import adapter_path
from sourcedesk.core.models.protocols import Embedder, Judge
from sourcedesk.core.options import VerifierOptions


def load_embedder(options: VerifierOptions) -> Embedder:
    name = options.embedding_model
    with loading(name):
        if name.startswith("python:"):
            return cast(Embedder, resolve_name(name.removeprefix("python:"))())
        if name.startswith("endpoint:"):
            from sourcedesk.core.models.endpoint.models import EndpointEmbedder

            embedder = EndpointEmbedder(options, name.removeprefix("endpoint:"))
            embedder.check()
            return embedder
        folder = model_folder(name, options)
        prepare_torch(options)
        from sourcedesk.core.models.embedding import load_local_embedder

        return load_local_embedder(folder, options)


def load_judge(options: VerifierOptions) -> Judge:
    name = options.nli_model
    with loading(name):
        if name.startswith("python:"):
            return cast(Judge, resolve_name(name.removeprefix("python:"))())
        if name.startswith("endpoint:"):
            from sourcedesk.core.models.endpoint.models import EndpointJudge

            served = EndpointJudge(options, name.removeprefix("endpoint:"))
            served.check()
            return served
        folder = model_folder(name, options)
        prepare_torch(options)
        from sourcedesk.core.models.nli import NliJudge

        judge = NliJudge(folder, adapter_path(options), options)
        _give_back_memory()
        return judge


def _give_back_memory() -> None:
    """glibc keeps what the stock weights took, between the packed ones, unless it is told not to."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except SourcedeskError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200]
        raise ModelError(
            f"The model {name} could not be loaded ({type(error).__name__}: {cause}). "
            "If its files are damaged, delete them and run `sourcedesk download-models`."
        ) from error


def prepare_torch(options: VerifierOptions) -> None:
    from transformers.utils import logging

    from sourcedesk.core.models.hardware import set_threads

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    set_threads(options)

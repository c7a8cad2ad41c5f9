"""Choosing the language model that rewrites and splits claims."""

import pkgutil
from typing import cast

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.protocols import LanguageModel
from sourcedesk.core.options import VerifierOptions


def load_language_model(options: VerifierOptions) -> LanguageModel | None:
    """The configured model, or None. A local one reads its weights when it is first asked something."""
    name = options.language_model
    if name is None:
        return None
    if name.startswith("endpoint:"):
        from sourcedesk.core.models.endpoint.chat import EndpointLanguageModel

        return EndpointLanguageModel(options, name.removeprefix("endpoint:"))
    if name.startswith("python:"):
        try:
            factory = pkgutil.resolve_name(name.removeprefix("python:"))
        except (ImportError, AttributeError, ValueError) as error:
            raise ModelError(f"The language model {name} cannot be loaded: {error}") from None
        return cast(LanguageModel, factory())
    from sourcedesk.core.models.language_local import local_language_model

    return local_language_model(name, options.models_folder, options.device, options.threads)


def check_language_model(options: VerifierOptions) -> None:
    """Raises `ModelError` where the language model is at an endpoint that cannot do the job."""
    name = options.language_model or ""
    if name.startswith("endpoint:"):
        from sourcedesk.core.models.endpoint.chat import EndpointLanguageModel

        EndpointLanguageModel(options, name.removeprefix("endpoint:")).check()

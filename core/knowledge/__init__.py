"""Standing documents: what an agent may rightly say although no tool returned it.

A file is read to text (`reading`), cut into passages once (`passages`), and indexed by their words (`index`). A
verification gets only the few passages that its claims select.
"""

from sourcedesk.core.knowledge.document import (
    Document,
    digest_of,
    is_knowledge,
    name_of,
    relied_on,
    source_id_of,
    source_of,
)
from sourcedesk.core.knowledge.index import Knowledge

__all__ = ["Document", "Knowledge", "digest_of", "is_knowledge", "name_of", "relied_on", "source_id_of", "source_of"]

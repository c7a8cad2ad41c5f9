"""The offer that an empty install makes."""

from pathlib import Path

import streamlit as st

from sourcedesk import examples
from sourcedesk.core.readers import read_file
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import go_to
from sourcedesk.db.traces.ingest import ingest

EXAMPLES = Path(examples.__file__).with_name("traces.jsonl")


def offer_examples(context: Context, *, with_upload_link: bool = False) -> None:
    with st.container(horizontal=True, horizontal_alignment="center"):
        load = st.button("Load examples", type="primary", icon=":material/play_arrow:")
        if with_upload_link and st.button("Upload traces", icon=":material/upload:"):
            go_to("upload")
    if load:
        ingest(context.database, context.actor, "Examples", read_file(EXAMPLES, "Examples", context.settings))
        go_to("upload")

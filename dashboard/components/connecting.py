"""How to connect an agent through OpenTelemetry, and what is wrong with the spans that it sends."""

import shlex
from urllib.parse import urlsplit

import streamlit as st

from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.links import page_url
from sourcedesk.dashboard.text import friendly_errors, notice
from sourcedesk.db.access.accounts import needs_sign_in
from sourcedesk.db.spans.tally import span_advice, span_counts


def lines_to_paste(origin: str, *, needs_token: bool) -> str:
    variables = {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": shlex.quote(f"{origin}/{page_url('v1/traces')}"),
        "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": "http/protobuf",
        **({"OTEL_EXPORTER_OTLP_TRACES_HEADERS": "Authorization=Bearer%20YOUR_TOKEN"} if needs_token else {}),
        "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
    }
    return "\n".join(f"export {name}={value}" for name, value in variables.items())


def show_how_to_connect(context: Context) -> None:
    with context.database.read() as session:
        needs_token = needs_sign_in(session, context.settings)
    page = urlsplit(context.settings.public_url or st.context.url or "")
    token = " An admin makes the token, with the scope `submit`, under Admin." if needs_token else ""
    with st.container(horizontal_alignment="center"), st.container(width=760):
        st.caption(f"**Connect an agent that uses OpenTelemetry.** Set these where it runs, and start it again.{token}")
        st.code(lines_to_paste(f"{page.scheme}://{page.netloc}", needs_token=needs_token), language="bash")
        _show_arrivals()


def show_span_advice(context: Context) -> None:
    for advice in span_advice(context.database):
        notice(advice, "warning")


@st.fragment(run_every=3)
def _show_arrivals() -> None:
    with friendly_errors():
        context = current_context()
        counts = span_counts(context.database)
        if counts["stored"]:
            notice("Your agent is connected. Its answers are in the queue.", "success")
        elif counts["waiting"] or counts["no_answer"]:
            notice(
                f"Spans are arriving. Traces waiting for more of them: {counts['waiting']:,}. "
                f"Dropped for holding no agent's answer: {counts['no_answer']:,}."
            )
        show_span_advice(context)

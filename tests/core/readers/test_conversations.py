import json

import pytest

from sourcedesk.core.sources import read_sources
from tests.core.readers.reading import lines, read, refusal, trace, traces
from tests.core.readers.shapes import (
    QUESTION,
    assistant,
    chat_call,
    function_call,
    output_message,
    rollout,
    session_line,
    text,
    tool,
    user,
)
from tests.fakes import light_verifier

FILING = "https://www.sec.gov/Archives/edgar/data/1234/000000123425000007/acme-2024.htm"
FILING_ID = "sec:cik=0000001234:accession=000000123425000007:doc=acme-2024.htm"


def call_with(output, name="lookup", arguments=None):
    messages = [user("?"), assistant(None, chat_call("c", name, arguments)), tool("c", output), assistant("Done.")]
    return trace(messages).tool_calls[0]


def outputs(of):
    return [call.output for call in of.tool_calls]


def cited(of):
    return [(of.answer[each.start : each.end], *each.source_ids) for each in of.citations]


def test_each_answer_has_only_the_evidence_that_came_before_it():
    first, second = traces(
        [
            {"role": "system", "content": "Be brief."},
            *(user("Plan?"), assistant(None, chat_call("c", "plan")), tool("c", "Pro"), assistant("It is Pro.")),
            *(user("Price?"), assistant(None, chat_call("c", "price")), tool("c", "$9"), assistant("It is $9.")),
            user("Thanks."),
        ]
    )
    assert (first.question, outputs(first)) == ("Plan?", ["Pro"])
    assert (second.question, outputs(second)) == ("Price?", ["Pro", "$9"])
    assert [message.content for message in second.conversation] == ["Be brief.", "Plan?", "It is Pro."]
    assert len(set(second.call_names())) == 2


def test_a_conversation_without_an_answer_is_refused():
    assert "no answer" in refusal([user("?"), assistant("Looking.", chat_call("c", "plan")), tool("c", "Pro")]).cause


def test_a_stray_result_is_not_credited_to_another_call():
    read_back = trace([user("?"), assistant(None, chat_call("a", "plan")), tool("b", "$9"), assistant("Done.")])
    assert [(call.tool, call.gap) for call in read_back.tool_calls] == [("plan", "missing"), ("unknown_tool", None)]


@pytest.mark.parametrize("name", ["final_answer", "submit_final_result", "finish"])
def test_a_final_answer_tool_is_the_answer_and_never_evidence(name):
    submitted = trace([user("?"), assistant(None, chat_call("c", name, {"answer": "It is 9."})), tool("c", "It is 9.")])
    assert (submitted.answer, submitted.tool_calls) == ("It is 9.", ())


def test_a_gateway_is_unwrapped_to_the_real_server_and_tool():
    inner = json.dumps({"content": [text("4 in stock")], "isError": False})
    printed = f"meta=None content=[TextContent(type='text', text={inner!r}, annotations=None)] isError=False"
    call = call_with(printed, "execute-tool", {"server_name": "shop", "tool_name": "stock", "params": {"sku": 7}})
    assert (call.server, call.tool, call.arguments, call.output) == ("shop", "stock", {"sku": 7}, "4 in stock")


@pytest.mark.parametrize(
    ("output", "gap"),
    [
        ('{"rows": [{"name": "Ada"}, {"name": "Bo', "truncated"),
        ("The first page... [truncated]", "truncated"),
        ("<persisted-output>\nOutput too large. Preview:\nabc", "truncated"),
        ([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}], "media"),
        ("Values are truncated to two decimals.", None),
        ("", None),
    ],
)
def test_evidence_that_cannot_be_read_is_marked(output, gap):
    assert call_with(output).gap == gap


def test_a_cut_in_the_second_copy_of_a_result_loses_nothing():
    result = {"content": [text("The plan is Pro.")], "structuredContent": {"result": "The plan is Pro."}}
    call = call_with(json.dumps(result)[:-9])
    assert (call.output, call.gap) == ("The plan is Pro.", None)


def test_a_number_at_the_cut_is_dropped():
    assert call_with('{"plan": "Pro", "price": 12').output == {"plan": "Pro"}


@pytest.mark.parametrize(
    ("output", "failed"),
    [("Error: no such table", True), ('{"error": "timeout"}', True), ("Error rates fell in May.", False)],
)
def test_failures_without_a_flag_are_noticed(output, failed):
    assert call_with(output).is_error is failed


def test_only_claims_that_depend_on_missing_evidence_are_unverifiable():
    calls = assistant(None, chat_call("a", "get_policy"), chat_call("b", "get_invoice"))
    answer = "Refunds take five working days. According to the invoice, shipping cost $14."
    (record,) = read([user("?"), calls, tool("a", "Refunds take five working days."), assistant(answer)])
    assert "was not recorded" in record.warnings[0]
    assert [claim.verdict for claim in light_verifier().verify(record.trace).claims] == ["supported", "unverifiable"]


def test_a_link_citation_credits_the_sentence_before_it():
    url = "https://example.org/tides"
    answer = f"Hello. High tide is at noon ([example.org]({url}))."
    note = {"type": "url_citation", "url": url, "title": "Tides", "start_index": 28, "end_index": len(answer) - 1}
    search = {"type": "web_search_call", "id": "ws", "status": "completed", "action": {"query": "tides"}}
    searched = trace({"output": [search, output_message(answer, note)]})
    assert cited(searched) == [(answer[7:-1], url)]
    assert [(source.url, source.gap) for source in read_sources(searched)] == [(url, "missing")]


def test_a_file_citation_becomes_a_stated_source():
    results = [
        {"file_id": "f1", "filename": "hours.md", "text": "The library opens early on Mondays."},
        {"file_id": "f2", "filename": "fees.md", "text": "Late returns cost nothing for children."},
    ]
    answer = "The library opens early on Mondays."
    note = {"type": "file_citation", "file_id": "f2", "filename": "fees.md", "index": len(answer)}
    search = {"type": "file_search_call", "id": "fs", "queries": ["hours"], "results": results}
    (claim,) = light_verifier().verify(trace({"output": [search, output_message(answer, note)]})).claims
    assert (claim.verdict, claim.stated_source_ids, claim.source_id) == ("wrong_source", ("fs#f2",), "fs#f1")


def test_a_failed_mcp_call_is_an_error():
    item = {"type": "mcp_call", "id": "m", "server_label": "crm", "name": "plan", "output": None, "error": "Denied"}
    (call,) = trace({"output": [item, output_message("Sorry.")]}).tool_calls
    assert (call.server, call.output, call.is_error) == ("crm", "Denied", True)


def test_of_an_encrypted_page_only_the_cited_text_is_evidence():
    url = "https://example.org/tides"
    page = {"type": "web_search_result", "url": url, "title": "Tides", "encrypted_content": "Zm9v"}
    note = {"type": "web_search_result_location", "url": url, "cited_text": "High tide: noon."}
    searched = trace(
        [
            assistant(
                [
                    text("I will search."),
                    {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "tides"}},
                    {"type": "web_search_tool_result", "tool_use_id": "s", "content": [page]},
                    text("Today, "),
                    text("high tide is at noon.", citations=[note]),
                ]
            )
        ]
    )
    assert searched.answer == "Today, high tide is at noon."
    assert cited(searched) == [("high tide is at noon.", url)]
    assert [(source.text, source.gap) for source in read_sources(searched)] == [("High tide: noon.", "encrypted")]


def test_mcp_blocks_inside_a_reply_name_their_server():
    use = {"type": "mcp_tool_use", "id": "m", "name": "plan", "server_name": "crm", "input": {}}
    result = {"type": "mcp_tool_result", "tool_use_id": "m", "is_error": True, "content": [text("Denied")]}
    (call,) = trace([user("?"), assistant([use, result, text("Sorry.")])]).tool_calls
    assert (call.server, call.tool, call.output, call.is_error) == ("crm", "plan", "Denied", True)


def test_an_attached_document_is_a_source():
    document = {"type": "document", "source": {"type": "text", "data": "Rent is due on Fridays."}}
    note = {"type": "char_location", "document_index": 0, "cited_text": "Rent is due on Fridays."}
    asked = trace([user([document, text("When?")]), assistant([text("On Fridays.", citations=[note])])])
    assert (asked.question, outputs(asked)) == ("When?", ["Rent is due on Fridays."])
    assert cited(asked) == [("On Fridays.", asked.call_names()[0])]


def stored(key, url, outcome="SUCCESS: saved."):
    return function_call(f"p-{key}", "parse_html_page", {"url": url, "key": key}, json.dumps({"results": outcome}))


def excerpt(prompt):
    return function_call("r", "retrieve_information", {"prompt": prompt}, json.dumps({"results": "Revenue was $5M."}))


def test_an_excerpt_is_attributed_to_its_filing():
    items = [*stored("k", FILING), *stored("k", "https://example.org/other", "ERROR: 404"), *excerpt("Read {{k}}")]
    read_back = trace(rollout("It was $5M.", *items))
    assert (read_back.question, read_back.answer) == (QUESTION, "It was $5M.")
    assert (read_back.call_names()[-1], outputs(read_back)[-1]) == (FILING_ID, "Revenue was $5M.")
    assert "Never evidence" not in json.dumps(read_back.to_dict())


def test_an_excerpt_of_several_filings_is_attributed_to_none():
    items = [*stored("a", FILING), *stored("b", "https://example.org/other"), *excerpt("Compare {{a}} and {{b}}")]
    (record,) = read(rollout("It was $5M.", *items))
    assert record.trace.call_names()[-1] == "r"
    assert "single filing" in record.warnings[0]


def test_a_claude_code_session_leaves_out_what_no_one_typed_and_what_sub_agents_said():
    read_file = {"type": "tool_use", "id": "r", "name": "Read", "input": {}}
    content = "port = 80\n<system-reminder>Be careful.</system-reminder>"
    session = [
        session_line(1, "user", "Caveat: The messages below were generated.", isMeta=True),
        session_line(2, "user", "Which port?"),
        session_line(3, "assistant", [{"type": "tool_use", "id": "t", "name": "Task", "input": {}}]),
        session_line(4, "user", "Find the port.", isSidechain=True),
        session_line(5, "assistant", [read_file], isSidechain=True),
        session_line(6, "user", [{"type": "tool_result", "tool_use_id": "r", "content": content}], isSidechain=True),
        session_line(7, "assistant", [text("Found it.")], isSidechain=True),
        session_line(8, "user", [{"type": "tool_result", "tool_use_id": "t", "content": "Found it."}]),
        session_line(9, "assistant", [text("It is port 80.")]),
        session_line(10, "assistant", [text("It is set in one place.")]),
        session_line(11, "user", "<local-command-stdout>Bye</local-command-stdout>"),
    ]
    only = trace(lines(session))
    assert (only.question, only.answer) == ("Which port?", "It is port 80.\n\nIt is set in one place.")
    assert outputs(only) == ["Found it.", "port = 80"]


def test_a_slash_command_is_the_question():
    typed = "<command-name>/review</command-name>\n<command-args>the parser</command-args>"
    session = [session_line(1, "user", typed), session_line(2, "assistant", "It is fine.")]
    assert trace(lines(session)).question == "/review the parser"


def test_claude_codes_stream_gives_its_answer_once():
    stream = [
        {"type": "system", "subtype": "init", "session_id": "s", "tools": []},
        {"type": "assistant", "session_id": "s", "message": assistant([text("It is port 80.")])},
        {"type": "result", "session_id": "s", "is_error": False, "result": "It is port 80."},
    ]
    assert trace(lines(stream)).answer == "It is port 80."


def test_a_file_that_the_user_mentioned_in_claude_code_is_a_source():
    file = {"type": "file", "content": {"type": "text", "file": {"filePath": "app.toml", "content": "port = 80"}}}
    attachment = {"type": "attachment", "sessionId": "s-1", "uuid": "a", "attachment": file}
    session = [session_line(1, "user", "Port in @app.toml?"), attachment, session_line(2, "assistant", "It is 80.")]
    assert outputs(trace(lines(session))) == ["port = 80"]


def test_a_citation_tells_apart_passages_of_one_origin():
    passages = [{"type": "search_result", "source": "wiki", "title": each, "content": [text(each)]} for each in "AB"]
    use = {"type": "tool_use", "id": "s", "name": "search", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "s", "content": passages}
    note = {"type": "search_result_location", "source": "wiki", "search_result_index": 1}
    searched = trace([user("?"), assistant([use]), user([result]), assistant([text("B.", citations=[note])])])
    texts = {source.id: source.text for source in read_sources(searched)}
    assert [texts[source_id] for _, source_id in cited(searched)] == ["B"]


def test_of_a_pdf_only_the_cited_text_is_evidence():
    document = {"type": "document", "title": "Lease", "source": {"type": "base64", "data": "AAAA"}}
    note = {"type": "page_location", "document_index": 0, "document_title": "Lease", "cited_text": "Due Fridays."}
    (call,) = trace([user([document, text("When?")]), assistant([text("On Fridays.", citations=[note])])]).tool_calls
    assert (call.output, call.gap) == ("Due Fridays.", "media")


@pytest.mark.parametrize(
    "wrapped",
    [
        {"type": "function_result", "call_id": "c", "result": "Pro"},
        {"blocks": [{"block_type": "text", "text": "Pro"}], "raw_input": {"guess": "Free"}, "raw_output": "Pro"},
        {"goto": [], "update": {"messages": [{"type": "tool", "tool_call_id": "c", "content": "Pro"}]}},
    ],
)
def test_a_frameworks_wrapping_is_not_part_of_the_output(wrapped):
    assert call_with(json.dumps(wrapped)).output == "Pro"

"""The review and queue pages as a person uses them."""

from urllib.parse import urlencode

from playwright.sync_api import expect


class Review:
    def __init__(self, page, desk, trace=None, **filters):
        self.page = page
        self.root = page.locator(".sd-review")
        self.finding = page.get_by_role("region", name="Selected claim")
        self.sheet = page.locator("dialog[open]")
        self.toast = page.locator(".toast")
        if desk is not None:
            page.goto(f"{desk.address}/review?{urlencode(({'trace': trace} if trace else {}) | filters)}")
        if trace:
            self.shows(trace)

    def shows(self, name):
        """Waits until that answer takes decisions. An empty name is the desk with nothing on it."""
        self.page.wait_for_function(
            """name => {
                const {trace, ready} = document.querySelector(".sd-review")?.dataset ?? {};
                return trace === name && ready === "true";
            }""",
            arg=name,
        )

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def is_ready(self):
        expect(self.root).to_have_attribute("data-ready", "true")

    def label_is(self, name):
        expect(self.page.get_by_role("group", name="Label").get_by_role("button", pressed=True)).to_contain_text(name)

    def wait_until_saved(self):
        self.page.wait_for_function("() => sessionStorage.getItem('sourcedesk.unsaved') === null")

    def drag_over(self, words):
        """Selects these words of the answer with the mouse."""
        left, right, middle = self.page.locator(".answer-text").evaluate(
            """(answer, words) => {
                const nodes = document.createTreeWalker(answer, NodeFilter.SHOW_TEXT);
                while (nodes.nextNode() && !nodes.currentNode.data.includes(words));
                const range = new Range();
                const start = nodes.currentNode.data.indexOf(words);
                range.setStart(nodes.currentNode, start);
                range.setEnd(nodes.currentNode, start + words.length);
                const box = range.getBoundingClientRect();
                return [box.left, box.right, box.top + box.height / 2];
            }""",
            words,
        )
        self.page.mouse.move(left + 1, middle)
        self.page.mouse.down()
        self.page.mouse.move(right - 1, middle, steps=3)
        self.page.mouse.up()


class Queue:
    def __init__(self, page, desk=None, **filters):
        self.page = page
        self.root = page.locator(".sd-queue")
        if desk is not None:
            page.goto(f"{desk.address}/queue?{urlencode(filters)}")

    def lists(self, *names):
        expect(self.root.locator("tbody .name")).to_have_text(list(names))

    def tab(self, title):
        return self.root.get_by_role("navigation", name="State").get_by_role("button", name=title)


def drop_files(page, **files):
    """Each keyword is a file's name, with `_` for the dot."""
    chosen = [
        {"name": name.replace("_", "."), "mimeType": "application/octet-stream", "buffer": content.encode()}
        for name, content in files.items()
    ]
    page.locator("input[type=file]").set_input_files(chosen)

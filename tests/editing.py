"""Drives a code editor in the browser tests, as a reader does."""

from playwright.sync_api import expect


class Editor:
    def __init__(self, tab, label):
        self.tab = tab
        self.frame = tab.locator(f".editor:has(textarea[aria-label='{label}'])")
        self.textarea = self.frame.locator("textarea")
        self.content = self.frame.locator(".cm-content")

    def show(self):
        """Scroll to it, and wait for CodeMirror."""
        self.frame.evaluate("frame => frame.scrollIntoView({block: 'center', behavior: 'instant'})")
        expect(self.content).to_be_visible()
        return self

    def fill(self, text):
        self.show().content.press("ControlOrMeta+a")
        self.tab.keyboard.insert_text(text)
        self.expect_text(text)

    def expect_text(self, text):
        """In the control that Python hears, and on the screen as far as its lines are drawn."""
        expect(self.textarea).to_have_value(text)
        lines = text.split("\n")
        self.show()
        if len(lines) < 20:
            expect(self.content.locator(".cm-line")).to_have_text(lines)

    def line(self, text):
        return self.content.locator(".cm-line", has_text=text)

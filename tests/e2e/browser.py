"""Headless Chromium, and a user of the page."""

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service

ROW_HEIGHT = 20
FLAGS = [
    "--headless=new",
    "--no-sandbox",  # It has none as root, nor in most containers.
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1400,1500",
]


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in FLAGS:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)

    def open(self, path):
        self.driver.get(path.as_uri())

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def rows(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])]
            .map(row => [...row.cells].map(cell => cell.textContent))"""
        return self.driver.execute_script(script, f"{selector} tbody tr")

    def click_button(self, scope, label):
        self.find(scope).find_element("xpath", f".//button[text()='{label}']").click()

    def point(self, canvas, share, row, actions=None):
        """Moves the mouse to a share of a canvas's width, in one of its rows."""
        element = self.find(f"{canvas} canvas")
        size = element.size
        x, y = (share - 0.5) * size["width"], (row + 0.5) * ROW_HEIGHT - size["height"] / 2
        return (actions or ActionChains(self.driver, duration=0)).move_to_element_with_offset(element, x, y)

    def drag(self, canvas, start, end):
        self.point(canvas, end, 1, self.point(canvas, start, 1).click_and_hold()).release().perform()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def colour(self, canvas, share, row):
        """Red, green and blue near the top of a row, above its text."""
        script = """const [canvas, share, y] = arguments;
            const pixel = canvas.getContext("2d").getImageData(canvas.width * share, y, 1, 1);
            return [...pixel.data].slice(0, 3)"""
        return self.driver.execute_script(script, self.find(f"{canvas} canvas"), share, row * ROW_HEIGHT + 3)

    def click_link(self, label):
        self.driver.find_element("link text", label).click()

    def select_period(self, start, end):
        """In seconds, as text. Typing both would select a period in between, and take much longer."""
        script = """[from.value, to.value] = arguments; to.dispatchEvent(new Event("change"))"""
        self.driver.execute_script(script, start, end)

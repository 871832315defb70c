"""Headless Chromium and Firefox, which cannot look up a host, and a report in one of them."""

import os
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService

PROBE = Path(__file__).with_name("probe.js").read_text()


def start_chromium():
    options = webdriver.ChromeOptions()
    options.add_argument("--headless")
    options.add_argument("--disable-gpu")
    options.add_argument("--disable-component-update")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # it will not start as root otherwise
    return webdriver.Chrome(options=options, service=ChromiumService("chromedriver"))


def start_firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    service = FirefoxService(os.environ.get("GECKODRIVER", "geckodriver"), log_path=os.devnull)
    return webdriver.Firefox(options=options, service=service)


class Page:
    """A report in a frame, since neither browser lets its window be as narrow as a phone."""

    def __init__(self, driver, path, address, width):
        self.driver = driver
        frame = path.with_name("frame.html")
        source = f"{path.name}#{address}"
        frame.write_text(
            f'<iframe src="{source}" width="{width}" height="600" allow="clipboard-write"></iframe>'
        )
        driver.get(frame.as_uri())
        driver.switch_to.frame(0)
        driver.execute_script(PROBE)

    def run(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def probe(self, name, *arguments):
        return self.driver.execute_script(f"return window.probe.{name}(...arguments)", *arguments)

    def all(self, selector):
        return self.probe("describe", selector)

    def texts(self, selector):
        return [each["text"] for each in self.all(selector)]

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def link(self, text):
        return self.driver.find_element(By.LINK_TEXT, text)

    def painted(self, selector, color):
        """The first two lines of the tooltip of each box that has a colour."""
        return [tip.splitlines()[:2] for tip in self.probe("tipsOf", selector, color)]

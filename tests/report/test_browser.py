"""The pages in Chromium and Firefox, through WebDriver. Also needs their drivers and pdftotext."""

import base64
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from report_inputs import MARKUP_NAMES, assemble_result, fit_simulated, simulate_signatures
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import mutaprint
from mutaprint.report.fit import cohort_page
from mutaprint.report.fit.files import write_fit_report

TIMEOUT_SECONDS = 20
chromium_only = pytest.mark.parametrize("driver", ["chromium"], indirect=True, scope="module")


def find_executable(*names):
    # An explicit path stops Selenium from downloading a browser or a driver.
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on the PATH")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request):
    if request.param == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = find_executable("firefox-esr", "firefox")
        options.add_argument("-headless")
        browser = webdriver.Firefox(options, webdriver.FirefoxService(find_executable("geckodriver")))
    else:
        options = webdriver.ChromeOptions()
        options.binary_location = find_executable("chromium", "chromium-browser", "google-chrome")
        options.add_argument("--headless")
        options.add_argument("--no-sandbox")
        browser = webdriver.Chrome(options, webdriver.ChromeService(find_executable("chromedriver")))
    with browser:
        browser.set_window_size(1280, 900)
        yield browser


class Page:
    def __init__(self, driver, path, fragment=""):
        self.driver = driver
        driver.get("about:blank")
        driver.get(path.as_uri() + fragment)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        self.find(selector).click()

    def set_filter(self, name, label):
        Select(self.find(f"select[name={name}]")).select_by_visible_text(label)

    def get_texts(self, selector):
        """The text of each visible match."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter(node => node.checkVisibility())
            .map(node => node.textContent.trim().replace(/\\s+/g, " "))"""
        return self.driver.execute_script(script, selector)

    def get_column(self, table_id="samples", number=1):
        return self.get_texts(f"#{table_id} tbody td:nth-child({number})")

    def get_lengths(self, selector, attribute):
        script = """return [...document.querySelectorAll(arguments[0])]
            .map(node => node.getAttribute(arguments[1]))"""
        return np.array(self.driver.execute_script(script, selector, attribute), dtype=float)

    def wait_for_texts(self, selector, expected):
        wait = WebDriverWait(self.driver, TIMEOUT_SECONDS, poll_frequency=0.02)
        wait.until(lambda _: self.get_texts(selector) == expected, f"{selector} never became {expected}")

    def wait_for_sample(self, name):
        self.wait_for_texts("#sample-name", [name])

    def print_to_text(self):
        options = PrintOptions()
        options.page_width, options.page_height = 21.0, 29.7
        # Shrinking would hide a layout that is too wide for A4.
        options.shrink_to_fit = False
        pdf = base64.b64decode(self.driver.print_page(options))
        command = [find_executable("pdftotext"), "-layout", "-", "-"]
        return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()


@pytest.fixture(scope="module")
def report_path(cohort, tmp_path_factory):
    directory = tmp_path_factory.mktemp("cohort")
    write_fit_report(directory, cohort, sample_reports=True)
    return directory / "report.html"


@pytest.fixture
def page(driver, report_path):
    page = Page(driver, report_path)
    page.wait_for_sample("PT1")
    return page


@pytest.mark.parametrize("location", ["report.html#sample=PT3", "reports/PT3.html"])
def test_printout_has_all_of_one_sample_and_nothing_of_others(driver, report_path, location):
    file_name, separator, fragment = location.partition("#")
    page = Page(driver, report_path.parent / file_name, separator + fragment)
    page.wait_for_sample("PT3")
    cells = page.get_texts("#sample td.number, .findings td")
    text = page.print_to_text()
    assert set(re.findall(r"PT\d+", text)) == {"PT3"}
    assert len(cells) > 12 and [cell for cell in cells if cell not in " ".join(text.split())] == []
    assert "Detected: homologous recombination deficiency" in text and "1 warning" in text
    assert text.count("\f") <= 2


def test_printout_keeps_every_numeric_column_of_a_network_fit(driver, tmp_path):
    counts = (2000 * simulate_signatures("SBS96", ["a", "b"])).round().astype(int)
    mutaprint.fit(counts, tissue="breast", assay="genome").save(tmp_path / "out")
    page = Page(driver, tmp_path / "out/report.html", "#sample=b")
    page.wait_for_sample("b")
    cells = page.get_texts(".exposures tbody tr:first-child td.number")
    assert len(cells) == 5
    assert re.search(r"\s+".join(map(re.escape, cells)), page.print_to_text())


def test_reload_restores_search_sort_tab_and_sample(page):
    page.click("#cohort button:last-of-type")
    page.find("#samples input").send_keys("lung")
    page.driver.find_element(By.XPATH, "//*[@id='samples']//th/button[.='Mutations']").click()
    page.click("#samples [aria-label='Next page']")
    page.click("#samples tbody tr:nth-child(2) td:nth-child(2)")
    page.wait_for_sample("PT8")
    page.driver.refresh()
    page.wait_for_sample("PT8")
    assert page.get_column() == ["PT10", "PT8", "PT6", "PT4", "PT2"]
    assert page.find("#samples input").get_property("value") == "lung"
    assert page.get_texts("#cohort [aria-pressed=true]") == ["ID83"]


def test_back_undoes_one_action_and_keeps_controls_consistent_with_rows(page, report_path):
    page.find("#samples input").send_keys("lung")
    page.click("#samples tbody tr:nth-child(3) a")
    page.wait_for_sample("PT6")
    page.driver.get((report_path.parent / "reports/PT1.html").as_uri())
    page.driver.back()
    page.wait_for_sample("PT6")
    assert set(page.get_column(number=2)) == {page.find("#samples input").get_property("value")} == {"lung"}
    page.driver.back()
    page.wait_for_sample("PT2")
    page.driver.back()
    page.wait_for_sample("PT1")
    assert page.find("#samples input").get_property("value") == "" and page.get_column()[:2] == ["PT1", "PT2"]
    page.driver.forward()
    page.wait_for_sample("PT2")


def test_typed_id_opens_that_sample_and_an_unknown_id_opens_none(page):
    page.find("#samples input").send_keys("pt2", Keys.ENTER)
    page.wait_for_sample("PT2")
    assert page.get_column() == ["PT2"] and "sample=PT2" in page.driver.current_url
    page.find("#samples input").send_keys("99", Keys.ENTER)
    page.wait_for_texts("#sample-name", [])
    assert page.get_texts("#no-sample")


def test_rows_are_reachable_by_keyboard(page):
    page.find("#samples th:last-child button").send_keys(Keys.TAB)
    ActionChains(page.driver).send_keys(Keys.TAB, Keys.DOWN, Keys.DOWN, Keys.UP, Keys.ENTER).perform()
    page.wait_for_sample("PT3")
    ActionChains(page.driver).send_keys(Keys.TAB, Keys.TAB, Keys.ENTER).perform()
    page.wait_for_sample("PT4")


@chromium_only
def test_link_to_an_unknown_sample_shows_no_other_sample(driver, report_path):
    page = Page(driver, report_path, "#sample=PT31")
    page.wait_for_texts("#no-sample", ["No sample on this page matches the search, the filters or the link."])
    assert page.get_texts("#sample-name") == []


@chromium_only
def test_bars_and_overview_links_open_samples_and_filters(page):
    page.click("#cohort .tab:not([hidden]) a[href$='=PT17'] rect")
    page.wait_for_sample("PT17")
    assert page.get_texts("#overview tbody tr:first-child td.examples") == ["PT3, PT5"]
    page.click("#overview td.number a")
    page.wait_for_sample("PT3")
    assert page.get_column() == ["PT3", "PT5"]


@chromium_only
def test_filters_combine_and_search_matches_whole_numbers(page):
    page.set_filter("flag", "poor fit")
    assert page.get_column() == ["PT3", "PT4"]
    page.set_filter("tissue", "lung")
    assert page.get_column() == page.get_texts("#sample-name") == ["PT4"]
    page.driver.find_element(By.XPATH, "//button[.='Clear']").click()
    page.set_filter("finding", "MMRd inconclusive")
    assert page.get_column() == ["PT3"]
    page.set_filter("finding", "Any finding")
    page.find("#samples input").send_keys("SBS1")
    assert page.get_column() == [f"PT{number}" for number in range(1, 31, 3)]


@chromium_only
def test_each_tab_has_its_own_flags_and_omits_samples_without_mutations(page):
    assert [text.partition(".")[0] for text in page.get_texts("#cohort .warning")] == ["2 samples"]
    page.click("#cohort button:last-of-type")
    assert {text.partition(".")[0] for text in page.get_texts("#cohort .warning")} == {"1 sample"}
    assert len(page.driver.find_elements(By.CSS_SELECTOR, ".tab:not([hidden]) svg a")) == 29
    page.click("#next-sample")
    page.wait_for_sample("PT2")
    assert len(page.get_texts(".exposures")) == 1 and "None observed" in page.get_texts(".class h3")[1]


@chromium_only
def test_script_draws_the_same_card_as_the_static_page(driver, report_path):
    cards = []
    for path, fragment in ((report_path, "#sample=PT3"), (report_path.parent / "reports/PT3.html", "")):
        page = Page(driver, path, fragment)
        page.wait_for_sample("PT3")
        lengths = [
            page.get_lengths(".spectrum [data-name=observed] rect", "height")[:96],
            page.get_lengths(".spectrum circle", "cy")[:96],
            page.get_lengths(".residual [data-name=observed] rect", "y")[:96],
        ]
        cards.append((page.get_texts("#sample :is(td, h3, .lead, .warning:not(.run-warning))"), lengths))
    (dynamic_texts, dynamic_lengths), (static_texts, static_lengths) = cards
    assert dynamic_texts == static_texts
    for dynamic, static in zip(dynamic_lengths, static_lengths, strict=True):
        assert np.corrcoef(dynamic, static)[0, 1] > 0.999


@chromium_only
def test_markup_in_names_stays_text(driver, tmp_path):
    signatures = pd.DataFrame(np.eye(4) * 0.6 + 0.1, MARKUP_NAMES[:4], MARKUP_NAMES[1:5])
    fit = fit_simulated(MARKUP_NAMES, signatures=signatures)
    fit.samples["tissue"] = MARKUP_NAMES
    write_fit_report(tmp_path, assemble_result(fit, warnings=MARKUP_NAMES))
    page = Page(driver, tmp_path / "report.html")
    for name in MARKUP_NAMES:
        page.wait_for_sample(name)
        assert name in page.get_texts("#sample-facts")[0]
        page.click("#next-sample")
    assert driver.execute_script("return [window.injected, document.images.length]") == [None, 0]
    assert driver.execute_script("return performance.getEntriesByType('resource')") == []


@chromium_only
def test_page_over_its_size_budget_keeps_the_first_samples_and_says_so(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(cohort_page, "MAX_SAMPLE_DATA_BYTES", 40_000)
    write_fit_report(tmp_path, assemble_result(fit_simulated([f"S{number}" for number in range(1000)])))
    page = Page(driver, tmp_path / "report.html")
    page.wait_for_sample("S0")
    assert len(page.find("#sample-data").get_property("textContent")) <= 40_000
    page.click("#previous-sample")
    sample_count = int(page.get_texts("#sample-name")[0][1:]) + 1
    assert (
        20 < sample_count < 1000 and f"the first {sample_count} samples of 1,000" in page.get_texts("main")[0]
    )


@chromium_only
def test_association_page_filters_by_significance_and_never_shows_p_as_zero(driver, tmp_path):
    generator = np.random.default_rng(0)
    samples = pd.Index([f"S{number}" for number in range(600)], name="sample")
    shares = pd.DataFrame(generator.dirichlet([2, 2], 600), samples, ["SBS1", "SBS12"])
    sheet = pd.DataFrame(
        {"dose": shares["SBS1"] + generator.normal(0, 1e-3, 600), "noise": generator.normal(size=600)}
    )
    mutaprint.associate(shares, samples=sheet).save(tmp_path / "out")
    page = Page(driver, tmp_path / "out/report.html", "#tests.significance=significant")
    titles = page.get_texts("#tests th")
    assert page.get_column("tests", titles.index("variable") + 1) == ["dose", "dose"]
    assert page.get_column("tests", titles.index("p") + 1) == ["<1e-300", "<1e-300"]
    page.find("#tests input").send_keys("SBS1")
    assert page.get_column("tests") == ["SBS1"]

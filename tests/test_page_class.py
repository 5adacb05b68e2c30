"""Studies, lessons, links and files, in Chromium."""

import codecs
import re

import loky
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from playwright.sync_api import expect

import tdcore as td
from harness import TDLAB, Server, Tab
from tdcore.explaining.calculation import number
from tdlab import materials
from test_files import SAMPLES, SMALL
from test_page import finish, library_run, wait_for_steps

pytestmark = pytest.mark.browser
FIRST_MARK = """() => {
  const view = [...Bokeh.index.all_views()].find((each) => each.model.data_source?.data.cell)
  const box = view.plot_view.el.getBoundingClientRect()
  return [box.left + view.glyph.sx[0], box.top + view.glyph.sy[0]]
}"""


def download(tab, label):
    with tab.page.expect_download() as pending:
        tab.press(label)
    return pending.value.path()


def upload(tab, contents):
    file = {"name": "mine.toml", "mimeType": "application/toml", "buffer": contents}
    tab.page.locator("input[type=file]").set_input_files(file)


@pytest.mark.long
def test_a_study_of_what_is_being_watched(tab):
    tab.choose("World", "Cliff")
    tab.open_tab("Study")
    status, values = (
        tab.page.locator(".study-status"),
        tab.page.get_by_label("Sweep: values", exact=True),
    )
    tab.choose("Sweep", "Step size α")
    tab.type("Sweep: values", "0.25 3")
    reason = tab.page.get_by_text("Each value must be a number from 0 to 1")
    tab.type("Runs", "29")
    tab.type("Runs", "30")
    tab.press("Run the study")
    expect(tab.page.get_by_text("First mend the value")).to_be_visible()
    expect(values).to_have_value("0.25 3")
    expect(reason).to_be_visible()
    expect(status).to_contain_text("choose one of these")
    values.press("Escape")
    expect(reason).to_have_count(0)
    values.fill("0.25 0.75")
    tab.press("Run the study")
    expect(status).to_contain_text("Finished 60 runs", timeout=60_000)
    result = td.study(
        td.worlds.Cliff(), [td.agents.Sarsa()], gamma=1, runs=30, sweep={"alpha": [0.25, 0.75]}
    )
    expect(tab.page.locator(".study-results .bk-Figure")).to_have_count(2)
    assert_allclose(pd.read_csv(download(tab, "Curves (CSV)"))["return"], result.mean().ravel())
    table = pd.read_csv(download(tab, "Table (CSV)")).select_dtypes("number")
    assert_allclose(table, result.to_frame()[table.columns].astype(float))

    tab.page.get_by_text(f"{number(result.summary()[0, 1])} ±").first.click()
    tab.wait_for("Playing.*α 0.75")
    expect(tab.canvas).to_be_visible()

    tab.open_tab("Study")
    x, y = tab.page.evaluate(FIRST_MARK)
    tab.page.mouse.move(x, y, steps=3)
    expect(tab.page.locator(".bk-tooltip-content")).to_contain_text("step size α 0.25")
    tab.page.mouse.click(x, y)
    tab.wait_for("Playing.*α 0.25")


@pytest.mark.long
def test_watching_one_agent_of_a_study_leaves_the_study_whole(tab):
    tab.open_tab("Study")
    tab.choose("Study", "Example 6.6: the cliff")
    status = tab.page.locator(".study-status")
    expect(status).to_contain_text("Finished 1,000 runs", timeout=60_000)
    tab.press("Q-learning")
    tab.wait_for("Playing")
    tab.open_tab("Study")
    expect(tab.menu("Preset")).to_have_value("Race: SARSA against Q-learning")
    expect(tab.menu("Study")).to_have_value("Example 6.6: the cliff")
    tab.choose("World", "Windy grid")
    expect(tab.menu("Study")).to_have_value("What the sidebar describes")


@pytest.mark.long
def test_a_books_figure_fills_in_and_cancel_keeps_what_is_done(tab):
    tab.open_tab("Study")
    tab.choose("Study", "Figure 6.3: the first 100 episodes")
    status = tab.page.locator(".study-status")
    expect(status).to_contain_text(re.compile("of 1,500,000 runs, about .* left"), timeout=60_000)
    expect(tab.page.locator(".study-results .bk-Figure")).to_have_count(2)
    tab.press("Cancel")
    expect(status).to_contain_text("Partial: stopped after")
    assert pd.read_csv(download(tab, "Curves (CSV)"))["runs"].between(1, 49_999).all()

    tab.page.reload()
    expect(status).to_contain_text("of 1,500,000 runs", timeout=60_000)
    tab.choose("Study", "Figure 12.6: TD(λ)")
    expect(status).to_contain_text(re.compile("Finished.*Runs that diverged"), timeout=60_000)
    expect(tab.page.locator(".study-results .bk-Figure")).to_have_count(3)


@pytest.mark.long
def test_tabs_share_their_workers_and_a_slow_study_leaves_one_free(open_tab, server):
    def study_link(world, agent, **run):
        experiment = td.Experiment(world, agent, td.RunSettings(**run))
        study = td.Study(experiment, td.StudySettings(runs=8))
        return "#" + td.Document(experiment, study=study).fragment()

    def workers():
        family = psutil.Process(server.process.pid).children()
        commands = {each: each.as_dict(["cmdline"], ad_value=[])["cmdline"] for each in family}
        return [each for each in family if "LokyProcess" in " ".join(commands[each])]

    world, planner = td.worlds.Cliff(), td.agents.DynaQ(planning_steps=200)
    slow, quick = open_tab(), open_tab()
    slow.page.goto(server.url + study_link(world, planner, episodes=4_000_000))
    slow_status = slow.page.locator(".study-status")
    expect(slow_status).to_contain_text("Starting")
    quick.page.goto(server.url + study_link(world, td.agents.Sarsa()))
    expect(quick.page.locator(".study-status")).to_contain_text("Finished", timeout=60_000)
    expect(slow_status).to_contain_text("Starting", timeout=100)
    assert len(workers()) == loky.cpu_count() + 1
    for worker in workers():
        worker.kill()
    expect(slow_status).to_contain_text("which is this server's limit", timeout=90_000)


def test_a_sweep_with_none_is_run_shared_and_downloaded(tab):
    tab.open_tab("Study")
    tab.choose("Sweep", "Target ε")
    tab.page.get_by_label("Sweep: values", exact=True).fill("none, 0.1")
    tab.press("Run the study")
    expect(tab.page.locator(".study-status")).to_contain_text("Finished 60", timeout=60_000)
    expect(tab.button("no target ε")).to_be_visible()
    csv = download(tab, "Curves (CSV)").read_bytes()
    assert csv.startswith(codecs.BOM_UTF8 + b"agent,target_epsilon,")
    assert b"\nSARSA,none,1," in csv
    tab.open_tab("Share")
    for source in (download(tab, "Experiment (TOML)"), tab.page.url):
        assert td.load(source).study.sweep == {"target_epsilon": [None, 0.1]}


@pytest.mark.long
def test_a_study_says_what_it_cannot_repeat(tab):
    status, changed = tab.page.locator(".study-status"), SAMPLES / "format-1-run.toml"
    whole = td.load(changed).experiment
    tab.open_tab("Share")
    upload(tab, changed.read_bytes())
    tab.wait_for("Paused.* 679 steps in all")
    tab.open_tab("Study")
    tab.press("Run the study")
    expect(status).to_contain_text("mid-run changes")
    tab.switch("Leave out the run's changes")
    tab.press("Run the study")
    expect(status).to_contain_text("Finished 30 runs", timeout=60_000)
    tab.open_tab("Curves")
    tab.open_tab("Share")
    assert td.load(download(tab, "Experiment (TOML)")).experiment == whole

    sharing = materials.by_name()["race-credit"].experiment
    for experiment, message in [(whole, "mid-run changes"), (sharing, "off Same experience")]:
        tab.open_tab("Share")
        upload(tab, td.Document(experiment, study=td.Study(experiment)).text().encode())
        expect(status).to_contain_text(message)
        expect(tab.page.locator(".study-results .bk-Figure")).to_have_count(0)
        tab.open_tab("Share")
        assert td.load(download(tab, "Experiment (TOML)")).study.experiment == experiment


def test_lessons_are_typeset_and_open_their_experiments(tab):
    tab.open_tab("Lessons")
    tab.press("Try it: a patient agent")
    tab.wait_for("Finished · Sweep")
    expect(tab.canvas).to_have_css("height", "110px")  # a corridor, and not the last world's shape
    for title, lesson in list(materials.lessons().items())[1:]:
        tab.choose("Lesson", title)
        formulas = sum(part.count("$$") // 2 for part in lesson.parts if isinstance(part, str))
        expect(tab.button(f"Try it: {lesson.parts[1].title}")).to_be_visible()
        expect(tab.page.locator(".reading mjx-container")).to_have_count(formulas)
        expect(tab.page.locator("mjx-merror")).to_have_count(0)


def test_a_link_and_the_files_reproduce_a_changed_run(tab, open_tab):
    tab.open_tab("Share")
    upload(tab, (SAMPLES / "format-1-run.toml").read_bytes())
    status = tab.wait_for("Paused.* 679 steps in all")
    run = td.load(SAMPLES / "format-1-run.toml").resume()
    assert_allclose(
        pd.read_csv(download(tab, "Values (CSV)"))["q"], run.q[run.world.standable].ravel()
    )
    assert_allclose(pd.read_csv(download(tab, "Curves (CSV)"))["length"], run.history["length"])
    assert_allclose(td.load(download(tab, "Run so far (TOML)")).resume().q, run.q)
    assert td.load(download(tab, "Experiment (TOML)")).experiment == td.Experiment.of(run)
    for label in ("Grid (PNG)", "Curves (PNG)"):
        assert len(Image.open(download(tab, label)).getcolors(10**6)) > 100

    for contents, message in [
        (SMALL.replace("alpha", "<b>").encode(), "no sarsa setting '\"?<b>|not valid TOML"),
        (b"# nothing", "must begin with"),
        (b"", "the file is empty"),
        (b"#" * 2_100_000, "at most 2 MB"),
    ]:
        upload(tab, contents)
        expect(tab.page.get_by_role("alert")).to_contain_text(re.compile(message))
    tab.page.evaluate("location.hash = '#x=broken'")
    expect(tab.page.get_by_role("alert")).to_contain_text("link is damaged")
    assert tab.status.text_content() == status

    tab.press("Copy link")
    other = open_tab("#" + tab.page.get_by_label("Link").input_value().split("#")[1])
    assert other.wait_for("Paused") == status
    other.press("Play")
    finish(other)
    wait_for_steps(other, run.finish())


def test_a_good_upload_clears_the_last_refusal_and_keeps_its_words(tab):
    tab.open_tab("Share")
    upload(tab, b"format =")
    expect(tab.page.get_by_role("alert")).to_be_visible()
    upload(tab, f'title = "<b>Mine"\nabout = "Look."\n{SMALL}'.encode())
    expect(tab.page.get_by_text("<b>Mine. Look.")).to_be_visible()
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    tab.wait_for("α 0.5")
    saved = td.load(download(tab, "Run so far (TOML)"))
    assert (saved.title, saved.about) == ("<b>Mine", "Look.")


@pytest.mark.long
def test_a_server_restart_loses_nothing_and_a_lecturers_folder_is_served(browser, tmp_path):
    (tmp_path / "mine.toml").write_text('title = "<i>Week 1</i>"\n' + SMALL)
    (tmp_path / "week1.md").write_bytes(
        b"\xef\xbb\xbf# Mine\r\n\r\n<b>Hello</b> $x$ costs $5 or $10 ![a dot](dot.png)\r\n"
        b'1. Then:\r\n   ```try\r\n   preset = "mine"\r\n   ```\r\n'
    )
    Image.new("RGB", (7, 7)).save(tmp_path / "dot.png")
    server = Server((TDLAB, "serve", "--no-browser", "--materials", str(tmp_path)))
    with server:
        tab = Tab(browser, server.url).wait_until_moving()
        tab.open_tab("Lessons")
        tab.choose("Lesson", "Mine")
        expect(tab.page.get_by_text("<b>Hello</b>")).to_be_visible()
        expect(tab.page.get_by_text("costs $5 or $10")).to_be_visible()
        expect(tab.page.get_by_alt_text("a dot")).to_have_js_property("naturalWidth", 7)
        tab.press("Try it: <i>Week 1</i>")
        tab.open_tab("Edit")
        tab.click_cell(0, 1, 2, 2)
        expect(tab.page.locator(".reading").get_by_label("Map", exact=True)).to_have_value("S.\n#G")
        tab.wait_for(r"Episode \d\d")
        tab.pause()
        status = tab.status.text_content()
    expect(tab.page.get_by_role("alert")).to_contain_text("connection to the server was lost")
    with server:
        expect(tab.page.get_by_role("alert")).to_have_count(0, timeout=60_000)
        assert tab.wait_for("Paused") == status
        expect(tab.page.locator(".reading").get_by_label("Map", exact=True)).to_have_value("S.\n#G")
        tab.press("Play")
        finish(tab)
        wait_for_steps(tab, library_run(td.worlds.from_text("S.\n#G"), td.agents.Sarsa(alpha=0.5)))
        tab.close()

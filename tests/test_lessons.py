"""Each lesson's experiments, and each of the book's figures, show what is claimed of them."""

import functools
import re
from dataclasses import replace

import numpy as np
import pytest

import tdcore as td
from tdcore.studies import conduct, hire
from tdlab import limits, material_files, materials
from tdlab.display import Display

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN")
TRIES = {
    part.title: part
    for lesson in materials.lessons().values()
    for part in lesson.parts
    if isinstance(part, td.Document)
}
LESSONS = len(materials.lessons())
CLAIMS = {}


def claim(title):
    return lambda check: CLAIMS.setdefault(title, check)


def conducted(plan, most_runs):
    plan = replace(plan, settings=plan.settings.replace(runs=min(plan.settings.runs, most_runs)))
    with hire(1) as workers:
        *_, result = conduct(plan, workers)
    return result


@functools.cache
def figure(name, most_runs=100):
    return conducted(materials.by_name()[name].study, most_runs)


def outcome(document):
    experiment = document.experiment
    if document.study:
        return figure(
            next(n for n, each in materials.by_name().items() if each.study == document.study)
        )
    if isinstance(experiment.agent, td.planning.Planner):
        return experiment.world, list(
            experiment.agent.sweeps(experiment.world, experiment.settings.gamma)
        )
    return experiment.race().finish().runs if experiment.rivals else experiment.start().finish()


def error(run):
    truth = td.Truth.of(run)
    return truth.value_error(truth.learned_values(run))


@claim("an impatient agent")
def _(planned):
    world, sweeps = planned
    assert (td.greedy_route(world, sweeps[-1].q), sweeps[-1].v[2]) == ([2, 1, 0], 0.5)


@claim("a patient agent")
def _(planned):
    world, sweeps = planned
    assert (td.greedy_route(world, sweeps[-1].q)[-1], round(sweeps[-1].v[2], 1)) == (8, 5.9)


@claim("value iteration")
def _(planned):
    assert planned[1][-1].v[[1, 21]].round(1).tolist() == [24.4, 16.0]


@claim("policy iteration")
def _(planned):
    world, sweeps = planned
    first = next(each.number for each in sweeps if each.improvements)
    assert sweeps[first - 1].v[3] == pytest.approx(-22, abs=0.3)
    improved = td.evaluate(world, sweeps[first].policy, gamma=1)
    assert improved.v == pytest.approx(td.solve(world, gamma=1).v)


@claim("the same episode, twice")
def _(runs):
    one_step, whole = (np.flatnonzero(run.v != 0.5).tolist() for run in runs)
    assert one_step == [runs[0].last_step.state]
    assert whole == np.flatnonzero(runs[0].visits.any(axis=1)).tolist() != one_step


@claim("100 runs of each")
def _(result):
    assert result.mean()[0, -1] < result.mean()[2:, -1].min() / 2
    assert result.mean()[[0, 2], -1] == pytest.approx([0.037, 0.085], abs=0.012)


@claim("wandering turns into a route")
def _(run):
    assert 22 <= run.history["length"][-50:].mean() < 24


@claim("learning within an episode")
def _(run):
    assert run.history["length"][:3].mean() > 200
    assert run.history["length"][-10:].max() <= 48


@claim("harmonic schedules stall")
def _(run):
    assert error(run) > 5
    assert len(td.greedy_route(run.world, run.q)) == 23


@claim("exploring for ever")
def _(run):
    assert error(run) < 1e-6


@claim("the cliff")
def _(runs):
    sarsa, q_learning = (td.greedy_route(run.world, run.q) for run in runs)
    assert q_learning == [36, *range(24, 36), 47]
    assert not set(sarsa) & set(range(26, 34))
    assert runs[0].history["return"].sum() > runs[1].history["return"].sum()


@claim("training and test part ways")
def _(run):
    assert run.history["return"][-500:].mean() == pytest.approx(0.5, abs=0.08)
    assert run.history["test_return"][-500:].mean() > 0.98


@claim("the best n")
def _(result):
    best = result.summary()[0].min(axis=0)
    assert best[2] < min(best[0], best[-1])
    assert best[[0, 2, 5]] == pytest.approx([0.347, 0.268, 0.364], abs=0.015)


@claim("four steps")
def _(run):
    assert run.history["test_return"][-500:].mean() > 0.95


@claim("ten steps")
def _(run):
    assert run.diverged


@claim("one success")
def _(run):
    one_step = td.Run(run.world, td.agents.Sarsa(), episodes=1).finish()
    assert np.count_nonzero(run.q) > 14 > np.count_nonzero(one_step.q) == 1


@claim("the best λ")
def _(result):
    best = np.nanmin(result.summary()[0], axis=0)
    assert best[2] == pytest.approx(0.261, abs=0.015)
    assert best[2] < min(best[0], best[-1])
    assert result.diverged[0, -1, -1] > 0 == result.diverged[0, 0].sum()


@claim("more planning, fewer episodes")
def _(result):
    none, some, much = result.mean()[0]
    assert much[4] < 25
    assert none[4] > 200
    needed = [np.argmax(each < 30) + 1 for each in (none, some, much)]
    assert needed == pytest.approx([25, 5, 3], rel=0.25, abs=1)


@claim("a shortcut opens")
def _(result):
    assert result.summary() == pytest.approx([297, 365], rel=0.07)


@claim("a tight moat")
def _(run):
    assert run.successes == 0 < td.Truth.of(run).expected_return - 5


@claim("optimism")
def _(run):
    assert (run.history["length"][-1], run.history["success"][-1]) == (22, True)


@claim("no bonus at the goal")
def _(planned):
    world, sweeps = planned
    route = td.greedy_route(world, sweeps[-1].q)
    assert 70 not in route
    assert {route[-1], route[-2]} & {55, 69, 71, 85}


def best_pulls(run, last=200):
    return run.history["optimal_actions"][-last:].mean()


def final_actions(world, sweeps):
    return [world.action_name(*each) for each in enumerate(sweeps[-1].policy.argmax(axis=1))]


def replanned(name, gamma=None, **changes):
    """A planner's preset, with the changes that it suggests."""
    experiment = materials.by_name()[name].experiment
    world = experiment.world.replace(**changes)
    return world, list(experiment.agent.sweeps(world, gamma or experiment.settings.gamma))


def blackjack_errors(run):
    """Without a usable ace, and with one."""
    gaps = run.v - td.Truth.of(run).solution.v
    return np.sqrt((gaps[:200].reshape(2, 100) ** 2).mean(axis=1))


@claim("never exploring")
def _(run):
    second, best = np.sort(means := run.current_world.means[0])[-2:]
    assert run.world.action_name(0, run.visits[0].argmax()) == "arm 7"
    assert 0 < means[6] < 0.5
    assert (run.visits[0, 9], means[9]) == (0, best)
    assert best > second + 1


@claim("exploring at random")
def _(run):
    assert run.current_world.means.argmax() == 9
    assert best_pulls(run, 500) == pytest.approx(0.9, abs=0.03)


@claim("exploring where there is doubt")
def _(run):
    assert run.visits[0, 9] > 900
    assert 1 <= run.visits[0, :9].min() <= run.visits[0, :9].max() <= 12


@claim("a robot that looks ahead")
def _(planned):
    assert final_actions(*planned) == ["search", "recharge"]
    assert planned[0].table.expected_reward[1].argmax() == planned[0].action_names.index("wait")


@claim("a student who tosses a coin")
def _(run):
    assert run.v[run.world.state_names.index("Class 1")] == pytest.approx(-1.3, abs=0.05)


@claim("a student who plans")
def _(planned):
    world, sweeps = planned
    classes = [world.state_names.index(f"Class {number}") for number in (1, 2, 3)]
    assert sweeps[-1].v[classes].tolist() == [6, 8, 10]
    assert td.greedy_route(world, sweeps[-1].q)[:3] == classes


@claim("Jack's car rental")
def _(planned):
    _, (first, *sweeps) = planned
    assert (first.policy.argmax(axis=1) == 5).all()
    assert (sweeps[-1].improvements, sweeps[-1].converged, len(sweeps)) == (4, True, 5)
    assert np.diff([each.v for each in sweeps], axis=0).min() > -1e-9
    assert sweeps[-1].v[[0, 440]] == pytest.approx([421.414, 636.990], abs=1e-3)
    assert (sweeps[-1].policy[[420, 20]].argmax(axis=1) - 5).tolist() == [5, -4]


@claim("the gambler")
def _(planned):
    last = planned[1][-1]
    assert last.v[[25, 50, 75]] == pytest.approx([0.16, 0.4, 0.64])
    assert [np.flatnonzero(last.policy[s]).tolist() for s in (50, 51)] == [[50], [1, 49]]


@claim("a patient forester")
def _(planned):
    assert len(replanned("forest")[1]) < 100 < 800 < len(planned[1])


@claim("ten thousand games of blackjack")
def _(run):
    without, with_ace = blackjack_errors(run)
    assert with_ace > 3 * without


@claim("learning to play")
def _(run):
    best, states = td.solve(run.world, gamma=1), np.arange(200)
    lost = best.v[states] - best.q[states, run.q[states].argmax(axis=1)]
    assert np.count_nonzero(lost > 1e-9) <= 2
    assert lost.max() < 0.02


@claim("ordinary against weighted")
def _(runs):
    race = TRIES["ordinary against weighted"].experiment
    ordinary, weighted = (
        [run.v[0] for _ in run.steps()]
        for run in (td.Run(race.world, agent, gamma=1, episodes=1000) for agent in race.agents)
    )
    assert [ordinary[-1], weighted[-1]] == [run.v[0] for run in runs]
    assert set(weighted[np.flatnonzero(ordinary)[0] :]) == {1}
    assert np.diff(ordinary[len(ordinary) // 2 :]).max() > 0.05


@claim("ten runs of the ordinary estimate")
def _(result):
    estimates = result.mean()[0][:, result.x() > 100_000]
    assert np.median(abs(estimates[:, -1] - 1)) > 0.1
    assert np.diff(estimates).max() > 0.1


@pytest.mark.parametrize("title", TRIES)
def test_a_lessons_claim(title):
    CLAIMS[title](outcome(TRIES[title]))


def played(name):
    return outcome(materials.by_name()[name])


def test_what_the_other_bandits_presets_say():
    assert best_pulls(played("bandit-gradient")) > 0.95
    drifting = materials.by_name()["bandit-drifting"].experiment
    averaging = replace(drifting, agent=td.agents.ActionValues())
    runs = [each.start().finish() for each in (drifting, averaging)]
    assert best_pulls(runs[0], 2000) > 0.8 > 0.5 > best_pulls(runs[1], 2000)


def test_what_the_courses_presets_say():
    def way(name, **changes):
        world, sweeps = replanned(name, **changes)
        return {world.state_name(state) for state in td.greedy_route(world, sweeps[-1].q)}

    assert played("recycling-robot").q.argmax(axis=1).tolist() == [0, 2]
    assert final_actions(*replanned("four-by-three"))[8:] == ["up", "left", "left", "left"]
    hurried = final_actions(*replanned("four-by-three", step_reward=-2))
    assert hurried[8:] == ["right", "right", "right", "up"]
    assert way("bridge-grid") == {"(1, 1)", "(0, 1)"}
    assert "(6, 1)" in way("bridge-grid", slip=0.05)
    assert {"(3, 0)", "(5, 2)"} < way("discount-grid")
    assert {"(3, 3)", "(5, 2)"} < way("discount-grid", slip=0)
    assert "(2, 2)" in way("discount-grid", gamma=0.3) & way("discount-grid", gamma=0.3, slip=0)
    assert final_actions(*replanned("forest")) == ["wait", *39 * ["cut"], *10 * ["wait"]]
    assert final_actions(*replanned("forest", gamma=0.95)).count("wait") > 11


@pytest.mark.long
def test_what_the_monte_carlo_presets_say():
    without, with_ace = blackjack_errors(played("figure-5-1"))
    assert 2 * without < with_ace < 0.05
    race = played("racetrack")
    assert race.history["length"][:20].mean() == pytest.approx(1000, rel=0.3)
    assert race.history["length"][-500:].mean() == pytest.approx(20, abs=2)
    assert round(td.solve(race.world, gamma=1).start_value) == -9


# Words that send the student to look at something, and what must then be showing.
CITED = {
    "route": {"routes": [True]},
    "settles|is worth \\d|about −22|carries|looks worse|changed|blow up": {"layer": ["learned"]},
    "visited any more|try everything": {"layer": ["visits"]},
    "0 everywhere": {"layer": ["error"]},
    "error": {"exact_curves": [True], "curves": [("error",)]},
    "episodes? takes?": {"curves": [("length",)]},
    "dotted|dashed|collects|test episodes": {"curves": [("return",)]},
    "collects|half the time|always succeed": {"measure": ["return"]},
    "each success": {"pace": ["episode"]},
}


@pytest.mark.parametrize("words", CITED)
def test_a_lesson_switches_on_what_it_cites(words):
    """It cannot count on a default, which the student may have changed."""
    live = [each for each in TRIES.values() if not each.study]
    citing = [each for each in live if re.search(words, each.about, re.I)]
    assert citing
    for trial in citing:
        shown = {**trial.display, "curves": trial.curves}
        for name, right in CITED[words].items():
            assert shown.get(name) in right, (trial.title, name)


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    def fill(contents):
        for name, text in contents.items():
            (tmp_path / name).write_bytes(text.encode())
        materials.add_folder(tmp_path)
        return list(materials.lessons().values())[LESSONS:]

    monkeypatch.setattr(material_files, "FOLDERS", list(material_files.FOLDERS))
    yield fill
    for cached in (materials.by_name, materials.presets, materials.lessons):
        cached.cache_clear()


def test_own_files_are_in_natural_order(own_folder):
    names = ["1-z", "2-y", "10-x", "week2", "Week10"]
    preset = 'format = 1\nworld.kind = "cliff"\nagent.kind = "sarsa"'
    lessons = own_folder({name + end: preset for name in names for end in (".md", ".toml")})
    assert [each.title for each in lessons] == ["z", "y", "x", "week2", "Week10"]
    assert list(materials.presets())[-5:] == ["z", "y", "x", "week2", "week10"]


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("Week 3\n\n# Mine\nRead.", "Mine", "Week 3 Read."),
        ("---\nauthor: me\n# a remark\n---\n# Mine\nRead.", "Mine", "Read."),
        ('---\ntitle: "Mine"\n---\nRead.', "Mine", "Read."),
        ("<!--\n# Draft\n\n-->\n# Mine <!-- new -->\nRead.", "Mine", "Read."),
        ("\ufeff\r\n# Mine\r\nRead.\r\n", "Mine", "Read."),
        ("# Mine", "Mine", ""),
        ("Mine\n====\nRead.", "Mine", "Read."),
        ("## Aims\n# Mine #\n", "Mine", "## Aims"),
        ("```\n# code <!-- x -->\n```\n# Mine", "Mine", "``` # code <!-- x --> ```"),
        ("$$\na\n=\nb\n$$", "File", "$$ a = b $$"),
        ("````\n```try\nx\n```\n````", "File", "```` ```try x ``` ````"),
    ],
)
def test_a_lesson_is_named_by_its_heading(own_folder, text, title, body):
    (lesson,) = own_folder({"3-File.md": text})
    (shown,) = lesson.parts
    assert (lesson.title, shown.split()) == (title, body.split())


def test_a_block_adds_to_its_presets_display(own_folder):
    block = 'preset = "windy"\ncurves = ["error", "length"]\n[display]\nlayer = "true"'
    (lesson,) = own_folder({"a.md": f"Before\n```try\n{block}\n```\nAfter"})
    before, trial, after = lesson.parts
    assert (before, trial.curves, after) == ("Before", ("error", "length"), "After")
    assert Display(**trial.display) == Display(routes=True, layer="true", exact_curves=True)
    assert materials.by_name()["windy"].display == {"routes": True}


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('curves = ["lenght"]', "no curve 'lenght'.*length"),
        ('curves = "length"', "must be a list"),
        ("display = 3", "must be a table"),
    ],
)
def test_a_mistake_in_a_block_names_its_file(own_folder, line, complaint):
    with pytest.raises(ValueError, match=f"a.md: .*{complaint}"):
        own_folder({"a.md": f'```try\npreset = "windy"\n{line}\n```'})


def test_everything_shipped_is_within_the_servers_limits():
    documents = [document for _, document in materials.everything()]
    assert len(documents) == len(materials.presets()) + len(CLAIMS)
    for document in documents:
        limits.check_document(document)


@pytest.mark.long
def test_the_books_other_figures():
    assert figure("example-6-5").summary() == pytest.approx([160], rel=0.05)
    assert figure("example-6-6").mean()[:, -100:].mean(axis=1) == pytest.approx([-25, -50], abs=3)
    interim = figure("figure-6-3-interim").summary()
    assert interim[:, [0, -1]].ravel() == pytest.approx([-139, -72, -150, -75, -134, -44], rel=0.08)
    assert (interim.argmax(axis=0) == 2).all()
    sarsa, q_learning, expected = figure("figure-6-3-asymptotic", 1).summary()
    assert sarsa[-1] < -500 < -23 < sarsa[0]
    assert (q_learning, expected) == (
        pytest.approx(10 * [-50.7], abs=1),
        pytest.approx(10 * [-20.8], abs=0.4),
    )
    single, double = figure("figure-6-5", 2000).mean()
    assert [single.max(), single[-1], double[-1]] == pytest.approx([0.94, 0.13, 0.07], abs=0.025)
    assert figure("figure-8-4").summary() == pytest.approx([77, 132], rel=0.12)
    true_online = figure("figure-12-8")
    assert true_online.summary()[0, :, 2].min() == pytest.approx(0.255, abs=0.015)
    assert not true_online.diverged.any()

"""The dashboard in real Chromium: a very large campaign's page, and what watching costs a campaign. About 8 minutes."""

import harness  # isort: skip - it limits threads before NumPy loads

import itertools

from harness import median, row, timed, verdict

from service import PAIR, REAL, server  # isort: skip - it makes the tests' helpers importable

from browsers import chromium
from servers import TOKEN

from xctune.datasets.builtin import built_in
from xctune.datasets.reactions import Reaction

LAPTOP = {"width": 1366, "height": 900}


def many_reactions(count):
    """Differences between pairs of G2-97's atomizations."""
    g2, reactions = built_in("g2-97"), []
    for one, other in itertools.islice(itertools.combinations(g2.reactions, 2), count):
        terms = {
            name: one.coefficients.get(name, 0) - other.coefficients.get(name, 0)
            for name in [*one.members, *other.members]
        }
        reactions.append(Reaction(f"{one.name} - {other.name}", terms, one.reference - other.reference))
    return g2.having(reactions)


def load(browser, running, job_id):
    """From the link until the residuals and all six figures are drawn, and the table has answered a click."""
    page = browser.new_context(viewport={"width": 1366, "height": 2400}).new_page()

    def use():
        page.goto(f"{running.url}/?token={TOKEN}#/jobs/{job_id}")
        page.locator(".plot .plot-container").nth(5).wait_for()
        page.get_by_role("button", name="Reference").click()
        page.locator("th[aria-sort]", has_text="Reference").wait_for()

    run = timed(use)
    page.context.close()
    return run


def large_page():
    with server() as running, chromium() as browser:
        client = running.client
        large = {"dataset": client.upload(many_reactions(5000)).id, "strategy": "paper", "budget": 10, "repeats": 100}
        jobs = [client.wait(client.submit(spec).id) for spec in ({}, large)]
        runs = [[load(browser, running, job.id) for job in jobs] for _ in range(5)]
    small, large = (median(each).seconds for each in zip(*runs, strict=True))
    work = f"The page of {jobs[1].sweeps} trials and {len(jobs[1].result.reactions)} reactions"
    row(
        work,
        f"`g1`'s page: {small:.2f} s",
        f"{large:.2f} s",
        f"{large / small:.2f}x",
        verdict("2x", large <= 2 * small),
    )


def watching():
    def campaign(browser):
        with server(REAL) as running:
            client = running.client
            warm_up = client.wait(client.submit(PAIR, basis="STO-3G", grid=0).id)
            if browser:
                page = browser.new_context(viewport=LAPTOP).new_page()
                page.goto(f"{running.url}/?token={TOKEN}#/jobs/{warm_up.id}")
                page.locator(".plot-container").first.wait_for()

            def run():
                job = client.submit(dataset="g2-1", basis="6-31G(d,p)", strategy="paper", budget=15)
                if browser:
                    page.evaluate(f"location.hash = '#/jobs/{job.id}'")
                client.wait(job.id)

            seconds = timed(run)
            if browser:
                page.context.close()
            return seconds

    with chromium() as browser:
        runs = [[campaign(each) for each in (None, browser)] for _ in range(3)]
    alone, watched = (median(each).seconds for each in zip(*runs, strict=True))
    times = f"Unwatched: {alone:.1f} s", f"{watched:.1f} s", f"{watched / alone - 1:+.1%}"
    row("17 sweeps of `g2-1`, with Chromium on the same cores", *times, verdict("+5%", watched < 1.05 * alone))


if __name__ == "__main__":
    harness.main([large_page, watching])

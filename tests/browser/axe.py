from pathlib import Path

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


def serious_findings(page):
    """What axe-core rates as serious or critical on the page as it stands."""
    page.evaluate(f"{AXE.read_text()};0")
    # Halfway through a transition, colours have a contrast that they never keep.
    page.evaluate("document.getAnimations().forEach((it) => it instanceof CSSTransition && it.finish())")
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
    return [
        (each["id"], node["html"], node["failureSummary"])
        for each in found
        for node in each["nodes"]
        if each["impact"] in ("serious", "critical")
    ]

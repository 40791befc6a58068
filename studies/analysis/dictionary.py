"""The columns of the exported files, in order, and what each means."""

from collections.abc import Sequence

from studies.analysis.variables import Question

_SIMULATED = {
    "simulated": "1 if the readers and their viewing are simulated. Such data say nothing of people."
}
KEYS = {
    "reading": "The reading's number in this export. It joins the files.",
    "reader": "The reader's pseudonym.",
    "case": "The case's pseudonym.",
    "round": "1 for the first reading of the case, 2 for the one after the washout.",
}
_READINGS = {
    **KEYS,
    "set": "The set of cases.",
    "position": "The case's place in this reader's order for the round, from 1.",
    "arm": "aided if the reader had the model's overlays, and otherwise unaided.",
    "years_experience": "Years, as the reader stated them.",
    "board_certified": "1 or 0, as the reader stated it.",
    "level": "expert for a qualified pathologist, or trainee.",
    "diagnosis": "The reader's diagnosis.",
    "category": "What the study's scheme makes of the diagnosis: its name, its class, or other.",
    "reference": "The reference diagnosis when the study opened.",
    "reference_category": "What the study's scheme makes of the reference.",
    "correct": "1 if category equals reference_category, and otherwise 0.",
    "confidence": "1 guessing, 2 unsure, 3 fairly sure, 4 certain.",
    "total_seconds": "The sum of the views' durations. A hidden tab, and idle time past 60 s, do not count.",
    "mean_zoom": "The mean zoom over views, as an objective. Empty without a scale.",
    "max_zoom": "The highest zoom of a view.",
    "zoom_variance": "The variance of zoom over views, divided by their number.",
    "roi_percent": "The percentage of time in views that touch a reference ROI. Empty without one.",
    "strict_roi_percent": "The same, for views at 5x or more whose overlap with the ROI is at least "
    "a quarter of the smaller of the two.",
    "magnification_percent": "The percentage of views in runs of consecutive zooming in.",
    "scanning_percent": "The percentage of views that pan at an unchanged zoom.",
    "view_count": "The reading's rows in views.csv.",
    "event_count": "The reading's rows in events.csv.",
    **_SIMULATED,
}
_SLIDE = {"slide": "The slide's place in the case, from 1."}
_VISIT = {**KEYS, **_SIMULATED, **_SLIDE, "visit": "Numbers each opening of a slide in the reading, from 0."}
_WINDOW = {
    "centre_x": "The window's centre, in full-resolution pixels from the left.",
    "centre_y": "The window's centre, in full-resolution pixels from the top.",
    "width": "The window's width, in full-resolution pixels.",
    "height": "The window's height, in full-resolution pixels.",
    "rotation": "Degrees by which the slide is turned clockwise.",
    "flipped": "1 if the turned slide is mirrored left to right.",
    "window_width": "The window's width on the screen, in CSS pixels.",
}
_ZOOM = {"zoom": "The equivalent objective: 10 divided by the microns in a CSS pixel. Empty without a scale."}
_VIEWS = {
    **_VISIT,
    "start": "The reading's counted seconds before this view.",
    "seconds": "The view's duration.",
    **_WINDOW,
    **_ZOOM,
}
_EVENTS = {
    **_VISIT,
    "time_ms": "Milliseconds on the visit's own clock. An event holds until the next one of its visit.",
    **_WINDOW,
    "pixel_ratio": "The screen's pixels for each CSS pixel.",
    "visible": "0 while the tab is hidden.",
    **_ZOOM,
}
_ROIS = {
    "case": KEYS["case"],
    "reading": "The reading in which the reader drew it. Empty for a reference ROI.",
    **_SLIDE,
    "wkt": "The outline as well-known text, in full-resolution pixels.",
}


def columns(questions: Sequence[Question]) -> dict[str, dict[str, str]]:
    """For each file, each column's meaning."""
    asked = {}
    for question in questions:
        asked[question.name] = f"The answer to: {question.text}"
        if variable := question.variable:
            coding = "; ".join(f"{value} = {choice}" for value, choice in variable.levels.items())
            asked[variable.name] = f"That answer as a number{f': {coding}' if coding else ''}."
    return {"readings.csv": _READINGS | asked, "views.csv": _VIEWS, "events.csv": _EVENTS, "rois.csv": _ROIS}

import numpy as np


def events(*stops):
    """From (x, y, objective, seconds) at one micron a pixel, in a window of 700 by 500."""
    times = np.cumsum([0, *(1000 * stop[3] for stop in stops)])
    return np.array(
        [
            [time, x, y, 7000 / zoom, 5000 / zoom, 0, 0, 700, 1, 1]
            for time, (x, y, zoom, _) in zip(times, [*stops, stops[-1]], strict=True)
        ]
    )

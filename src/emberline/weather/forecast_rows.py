"""Where a station's record passes from what was observed to what is forecast."""

from datetime import UTC, date, datetime

import pandas as pd

from emberline.weather.readings import Weather, forecast_rows


def forecast_from(weather: Weather, now: datetime | None = None) -> dict[str, date]:
    """By station, the day of the first row after its last observed one, if there is such a row.

    A row is a forecast if the file says so, as FEMS and WIMS do, or if its time is yet to come.
    """
    table, present = weather.table, pd.Timestamp(now or datetime.now(UTC))
    times = table[weather.time_column]
    # A clock in no stated zone is most likely the user's own.
    local = present.to_pydatetime().astimezone().replace(tzinfo=None)
    is_forecast = (times > (present if times.dt.tz else local)) | forecast_rows(table)
    stations = table.get("station", pd.Series("", table.index))
    last_observed = times.mask(is_forecast).groupby(stations).transform("max")
    ahead = is_forecast & ~(times < last_observed)
    firsts = times[ahead].groupby(stations[ahead]).min()
    return {str(name): first.date() for name, first in firsts.items()}

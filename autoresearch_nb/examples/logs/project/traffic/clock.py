"""Time stamps such as 25/Dec/2026:19:21:17."""

from datetime import datetime


def minute_of(stamp):
    moment = datetime.strptime(stamp, "%d/%b/%Y:%H:%M:%S")
    return moment.strftime("%H:%M")

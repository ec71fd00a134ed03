"""From the lines of an access log to its figures."""

import re
from collections import Counter

from .clock import minute_of
from .units import readable_size
from .visitors import count_distinct, is_bot

LINE = re.compile(r'(\S+) \[(\S+)\] "GET (\S+)" (\d+) (\d+) "(.*)"')


def parse(line):
    address, stamp, url, status, size, agent = LINE.match(line).groups()
    return address, stamp, url.partition("?")[0], int(status), int(size), agent


def busiest_minute(stamps):
    return Counter(minute_of(stamp) for stamp in stamps).most_common(1)[0][0]


def summarize(lines):
    people = [entry for entry in map(parse, lines) if not is_bot(entry[5])]
    addresses, stamps, pages, statuses, sizes, _ = zip(*people, strict=True)
    return {
        "visitors": count_distinct(addresses),
        "busiest_minute": busiest_minute(stamps),
        "top_pages": Counter(pages).most_common(3),
        "errors": sum(status >= 500 for status in statuses),
        "sent": readable_size(sum(sizes)),
    }

import unittest

from traffic.summary import summarize

LOG = [
    'a [25/Dec/2026:09:00:01] "GET /?ref=x" 200 900 "Firefox"',
    'b [25/Dec/2026:09:01:02] "GET /" 500 100 "Safari"',
    'a [25/Dec/2026:09:01:03] "GET /docs" 200 500 "Firefox"',
    'c [25/Dec/2026:09:01:04] "GET /" 200 900 "ExampleBot"',
]


class SummaryTest(unittest.TestCase):
    def test_counts_people_and_leaves_out_bots(self):
        expected = {
            "visitors": 2,
            "busiest_minute": "09:01",
            "top_pages": [("/", 2), ("/docs", 1)],
            "errors": 1,
            "sent": "1.5 kB",
        }
        self.assertEqual(summarize(LOG), expected)

"""Telling people from programs."""

import re

BOT_WORDS = ["bot", "crawler", "spider", "curl", "wget", "monitor", "scraper", "headless"]


def is_bot(agent):
    return any(re.search(word, agent, re.IGNORECASE) for word in BOT_WORDS)


def count_distinct(addresses):
    seen = []
    for address in addresses:
        if address not in seen:
            seen.append(address)
    return len(seen)

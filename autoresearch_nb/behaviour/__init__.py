"""Whether two trees do the same thing, and which changed lines were put to that test."""

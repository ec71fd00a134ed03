"""Faults that are planted in a change, to see whether the comparison notices."""

"""The campaign's decisions, as functions of plain data, and their audit."""

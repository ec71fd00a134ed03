__version__ = "0.1.0"

# Raise this with any change under which stored runs could lead to another verdict or finding.
RULES = 3

from .measure.samples import compare

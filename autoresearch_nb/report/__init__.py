"""Views of the ledger: status, lines, notebooks, figures, documents and the HTML report."""

"""The papers' experiments, one a file. `nextview reproduce` runs them."""

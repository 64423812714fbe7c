"""Kinds of feature, one a file. `nextview.choices` names them."""

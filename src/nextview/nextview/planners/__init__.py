"""View planners, one a file. `nextview.choices` names them."""

"""COIL-20 and COIL-100 from one clean view, with 4 or 8 views taught and every third of the others tested.

python benchmarks/single_view.py [FEATURES]
"""

import sys

import numpy as np
from figures import SHARED, publish

import nextview
from nextview.io.viewtable import read_views


def main():
    features, rows = (*sys.argv, "dense")[1], []
    for name in ("coil-20", "coil-100"):
        views = list(read_views(SHARED / "data" / name / "views.csv"))
        for count in (4, 8):
            taught = [round(np.degrees(view.azimuth)) % (360 // count) == 0 for view in views]
            model = nextview.teach([view for view, kept in zip(views, taught, strict=True) if kept], features)
            tests = [view for view, kept in zip(views, taught, strict=True) if not kept][::3]
            right = np.mean([nextview.Recognizer(model).observe(view.image).name == view.name for view in tests])
            rows.append({"set": name, "objects": len(model.names), "taught": count, "tested": len(tests)})
            rows[-1]["right"] = round(100 * right, 1)
    publish(f"single-view-{features}", rows)


if __name__ == "__main__":
    main()

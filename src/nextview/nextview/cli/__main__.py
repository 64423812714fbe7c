import sys

from nextview.cli.main import main

sys.exit(main())

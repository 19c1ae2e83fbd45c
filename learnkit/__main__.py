import sys

from learnkit.cli.main import main

sys.exit(main())

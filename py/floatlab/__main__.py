from floatlab.cli import main

raise SystemExit(main())

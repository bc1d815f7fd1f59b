from ppkit.cli import main

raise SystemExit(main())

from mutaprint.cli.main import main

raise SystemExit(main())
